# The SDK gives nil for a block that holds only zero values, and the provider asserts that it is a map.
title   = "identity_service_config {} crashes the provider"
nightly = true

provider "hashicorp/google" {
  version = "7.33.0"
}

step "apply" {
  command = "apply"

  expect "panic" {
    matches = "failed type assertion in container.expandIdentityServiceConfig < container.resourceContainerClusterCreate"
  }
}
