# EKS marks no member of a cluster as required, but the provider formats `createdAt` without checking it
# for nil. The cure is that check.
title = "A cluster without createdAt crashes the refresh"

provider "hashicorp/aws" {
  version = "6.46.0"
}

step "create" {
  command = "apply"
}

step "refresh" {
  command = "plan"

  fault {
    request = "GET /clusters/*"
    remove  = "$.cluster.createdAt"
  }

  expect "panic" {
    matches = "nil dereference in eks.resourceClusterFlatten"
  }
}
