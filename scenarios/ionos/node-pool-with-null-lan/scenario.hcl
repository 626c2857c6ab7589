# Cause: a null among a pool's LANs becomes an empty map, and the plugin SDK panics when the provider stores that
# in the `lans` set. The API's description requires each LAN to have an id.
# Cure: skip a LAN that has no id.
title = "A null among a node pool's LANs crashes the provider"

provider "ionos-cloud/ionoscloud" { version = "6.7.34" }

step "create" { command = "apply" }

step "refresh" {
  command = "refresh"

  fault {
    operation = "ionos.K8sNodepoolsFindById"
    set       = { "$.properties.lans" = [null] }
  }

  expect "panic" { matches = "setK8sNodePoolData" }
}
