# The provider reads the association's ARN without a check.
title   = "CreatePodIdentityAssociation without association crashes the provider"
nightly = true

provider "hashicorp/aws" {
  version = "6.46.0"
}

step "apply" {
  command = "apply"

  fault {
    operation = "eks.CreatePodIdentityAssociation"
    remove    = "$.association"
  }

  expect "panic" {
    matches = "nil dereference in eks.podIdentityAssociationResource.Create"
  }
}
