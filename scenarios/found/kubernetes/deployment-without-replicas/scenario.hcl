# The provider follows the pointer to the count, for a line of its log.
title   = "A created deployment without spec.replicas crashes the provider"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}

step "apply" {
  command = "apply"

  fault {
    operation = "kube.create.deployments"
    remove    = "$.spec.replicas"
  }

  expect "panic" {
    matches = "nil dereference in kubernetes.resourceKubernetesDeploymentV1Create"
  }
}
