# The provider reads `Update.Id` without a check.
title   = "UpdateClusterConfig without update, when deletion_protection changes crashes the provider"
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
    operation = "eks.UpdateClusterConfig"
    remove    = "$.update"
  }

  expect "panic" {
    matches = "nil dereference in eks.updateClusterDeletionProtection < eks.resourceClusterUpdate"
  }
}
