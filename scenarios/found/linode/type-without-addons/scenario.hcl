# The data source follows the pointer to addons without checking it.
title   = "A machine type without addons crashes the data source"
nightly = true

provider "linode/linode" {
  version = "3.13.0"
}

step "plan" {
  command = "plan"

  fault {
    operation = "lke.GetType"
    remove    = "$.addons"
  }

  expect "panic" {
    matches = "nil dereference in instancetype.DataSourceModel.ParseLinodeType"
  }
}
