# Cause: the provider dereferences the new pool's id, which the API's description does not mark as required. The
# pool exists by then, and is left outside state.
# Cure: check the id, and return an error that names the pool.
title = "A created node pool without an id crashes the provider"

provider "ionos-cloud/ionoscloud" { version = "6.7.34" }

step "create" {
  command = "apply"

  fault {
    operation = "ionos.K8sNodepoolsPost"
    null      = "$.id"
  }

  expect "panic" { matches = "resourcek8sNodePoolCreate" }
}
