# The provider reads `LegacyAbac.Enabled` without a check.
title   = "A cluster without legacyAbac crashes the provider"
nightly = true

provider "hashicorp/google" {
  version = "7.33.0"
}

step "apply" {
  command = "apply"
}

step "plan" {
  command = "plan"

  fault {
    operation = "gke.clusters.get"
    remove    = "$.legacyAbac"
  }

  expect "panic" {
    matches = "nil dereference in container.resourceContainerClusterRead"
  }
}
