# The SDK gives nil for an empty string in a list, and the provider asserts that it is a string.
title   = "policy_types = [\"\"] in a network policy crashes the provider"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}

step "apply" {
  command = "apply"

  expect "panic" {
    matches = "failed type assertion in kubernetes.expandNetworkPolicyV1Types < kubernetes.expandNetworkPolicyV1Spec < kubernetes.resourceKubernetesNetworkPolicyV1Create"
  }
}
