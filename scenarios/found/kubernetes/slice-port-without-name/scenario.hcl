# The provider follows the pointer to the name without a check.
title   = "An endpoint slice whose port has no name crashes the provider"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}

step "apply" {
  command = "apply"
}

step "plan" {
  command = "plan"

  fault {
    operation = "kube.get.endpointslices"
    after     = 1
    set       = { "$.ports" = [{}] }
  }

  expect "panic" {
    matches = "nil dereference in kubernetes.flattenEndpointSlicePorts < kubernetes.dataSourceKubernetesEndpointSliceV1Read"
  }
}
