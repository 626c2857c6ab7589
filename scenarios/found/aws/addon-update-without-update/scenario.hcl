# The provider reads `Update.Id` without a check.
title   = "UpdateAddon without update crashes the provider"
nightly = true

provider "hashicorp/aws" {
  version = "6.46.0"
}

step "apply" {
  command = "apply"
}

step "change" {
  command   = "apply"
  variables = { changed = true }

  fault {
    operation = "eks.UpdateAddon"
    remove    = "$.update"
  }

  expect "panic" {
    matches = "nil dereference in eks.resourceAddonUpdate"
  }
}
