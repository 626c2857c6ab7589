# The SDK gives nil for a block that holds only zero values, and the provider asserts that it is a map.
title   = "access_scope { type = \"\" } crashes the provider"
nightly = true

provider "hashicorp/aws" {
  version = "6.46.0"
}

step "apply" {
  command = "apply"

  expect "panic" {
    matches = "failed type assertion in eks.expandAccessScope < eks.resourceAccessPolicyAssociationCreate"
  }
}
