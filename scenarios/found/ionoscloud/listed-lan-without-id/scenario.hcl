# The provider follows the pointer to the id without a check.
title   = "A listed LAN without id crashes the provider"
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
    operation = "ionos.DatacentersLansGet"
    remove    = "$.items[0].id"
  }

  expect "panic" {
    matches = "nil dereference in ionoscloud.dataSourceLanRead"
  }
}
