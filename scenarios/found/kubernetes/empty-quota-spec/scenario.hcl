# The SDK gives nil for a block that holds only zero values, and the provider asserts that it is a map.
title   = "spec {} in a resource quota crashes the provider"
report  = "https://github.com/hashicorp/terraform-provider-kubernetes/issues/2709"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}

step "apply" {
  command = "apply"

  expect "panic" {
    matches = "failed type assertion in kubernetes.expandResourceQuotaSpec < kubernetes.resourceKubernetesResourceQuotaV1Create"
  }
}
