# The SDK gives nil for a block that holds only zero values, and the provider asserts that it is a map.
title   = "volume {} in a pod crashes the provider"
report  = "https://github.com/hashicorp/terraform-provider-kubernetes/issues/685"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}

step "apply" {
  command = "apply"

  expect "panic" {
    matches = "failed type assertion in kubernetes.expandVolumes < kubernetes.expandPodSpec < kubernetes.resourceKubernetesPodV1Create"
  }
}
