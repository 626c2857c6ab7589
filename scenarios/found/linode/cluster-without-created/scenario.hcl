# The data source formats the time through a pointer that it does not check.
title   = "A cluster without created crashes the data source"
nightly = true

provider "linode/linode" {
  version = "3.13.0"
}

step "apply" {
  command = "apply"

  fault {
    operation = "lke.GetLKECluster"
    remove    = "$.created"
  }

  expect "panic" {
    matches = "nil dereference in lke.LKEDataModel.parseLKEAttributes"
  }
}
