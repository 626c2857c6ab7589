# The provider reads `ComponentConfig.EnableComponents` without a check.
title   = "loggingConfig without componentConfig crashes the provider"
nightly = true

provider "hashicorp/google" {
  version = "7.33.0"
}

step "create" {
  command = "apply"
}

step "plan" {
  command = "plan"

  fault {
    operation = "gke.clusters.get"
    remove    = "$.loggingConfig.componentConfig"
  }

  expect "panic" {
    matches = "nil dereference in container.flattenContainerClusterLoggingConfig < container.resourceContainerClusterRead"
  }
}
