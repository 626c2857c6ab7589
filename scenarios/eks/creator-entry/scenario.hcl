# Cause: EKS makes an access entry for the cluster's creator, and the configuration declares the same one.
# Cure: import the entry, as here, or turn bootstrap_cluster_creator_admin_permissions off. No step may find a
# state-mismatch: the provider has lost nothing, and what it imports exists.
title   = "An access entry for the cluster's creator conflicts with the one that EKS makes"
nightly = true

provider "hashicorp/aws" { version = "6.46.0" }

step "create" {
  command = "apply"

  expect "error" { matches = "already in use on this cluster" }
}

step "adopt" {
  command = "import"
  address = "aws_eks_access_entry.me"
  id      = "main:arn:aws:iam::123456789012:user/provoke"
}

step "apply" { command = "apply" }

step "plan" { command = "plan" }

step "destroy" { command = "destroy" }
