# The provider follows the pointer to the count, for a line of its log.
title   = "A created replication controller without spec.replicas crashes the provider"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}

step "apply" {
  command = "apply"

  fault {
    operation = "kube.create.replicationcontrollers"
    remove    = "$.spec.replicas"
  }

  expect "panic" {
    matches = "nil dereference in kubernetes.resourceKubernetesReplicationControllerV1Create"
  }
}
