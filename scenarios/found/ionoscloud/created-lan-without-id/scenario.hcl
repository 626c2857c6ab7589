# The provider follows the pointer to the id without a check.
title   = "A created LAN without id crashes the provider"
nightly = true

provider "ionos-cloud/ionoscloud" {
  version = "6.7.34"
}

step "apply" {
  command = "apply"

  fault {
    operation = "ionos.DatacentersLansPost"
    remove    = "$.id"
  }

  expect "panic" {
    matches = "nil dereference in ionoscloud.resourceLanCreate"
  }
}
