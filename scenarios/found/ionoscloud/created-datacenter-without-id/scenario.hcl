# The provider follows the pointer to the id without a check.
title   = "A created datacenter without id crashes the provider"
nightly = true

provider "ionos-cloud/ionoscloud" {
  version = "6.7.34"
}

step "apply" {
  command = "apply"

  fault {
    operation = "ionos.DatacentersPost"
    remove    = "$.id"
  }

  expect "panic" {
    matches = "nil dereference in ionoscloud.resourceDatacenterCreate"
  }
}
