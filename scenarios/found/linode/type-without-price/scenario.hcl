# The data source follows the pointer to price without checking it.
title   = "A machine type without price crashes the data source"
nightly = true

provider "linode/linode" {
  version = "3.13.0"
}

step "plan" {
  command = "plan"

  fault {
    operation = "lke.GetType"
    remove    = "$.price"
  }

  expect "panic" {
    matches = "nil dereference in instancetype.DataSourceModel.ParseLinodeType"
  }
}
