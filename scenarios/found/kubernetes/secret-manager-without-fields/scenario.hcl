# The provider reads `FieldsV1.Raw` without a check.
title   = "A secret whose managedFields entry has no fieldsV1 crashes the provider"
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
    operation = "kube.get.secrets"
    remove    = "$.metadata.managedFields[0].fieldsV1"
  }

  expect "panic" {
    matches = "nil dereference in kubernetes.getManagedSecretData < kubernetes.resourceKubernetesSecretV1DataRead"
  }
}
