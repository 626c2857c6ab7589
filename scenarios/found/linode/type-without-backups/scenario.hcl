# The data source follows the pointer to addons.backups without checking it.
title   = "A machine type without addons.backups crashes the data source"
nightly = true

provider "linode/linode" {
  version = "3.13.0"
}

step "plan" {
  command = "plan"

  fault {
    operation = "lke.GetType"
    remove    = "$.addons.backups"
  }

  expect "panic" {
    matches = "nil dereference in instancetype.FlattenAddons"
  }
}
