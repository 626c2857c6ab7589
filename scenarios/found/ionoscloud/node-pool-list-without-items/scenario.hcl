# The provider skips its search, and goes on with a pool that has no properties.
title   = "A list of node pools without items crashes the provider"
nightly = true

provider "ionos-cloud/ionoscloud" {
  version = "6.7.34"
}

step "apply" {
  command = "apply"
}

step "plan" {
  command = "plan"

  fault {
    operation = "ionos.K8sNodepoolsGet"
    remove    = "$.items"
  }

  expect "panic" {
    matches = "nil dereference in ionoscloud.dataSourceK8sReadNodePool"
  }
}
