# The provider checks the outer object for nil, and not the inner one.
title   = "notificationConfig without pubsub crashes the provider"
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
    remove    = "$.notificationConfig.pubsub"
  }

  expect "panic" {
    matches = "nil dereference in container.flattenNotificationConfig < container.resourceContainerClusterRead"
  }
}
