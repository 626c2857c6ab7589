# A control: nothing is wrong, so nothing may be found.
title = "Every EKS resource type lives its whole life on a healthy API"

provider "hashicorp/aws" { version = "6.46.0" }

step "create" { command = "apply" }
step "plan" { command = "plan" }

step "update" {
  command   = "apply"
  variables = { changed = true }
}

step "plan-updated" {
  command   = "plan"
  variables = { changed = true }
}

step "import-node-group" {
  command   = "import"
  address   = "aws_eks_node_group.workers"
  variables = { changed = true }
}

step "import-addon" {
  command   = "import"
  address   = "aws_eks_addon.cni"
  variables = { changed = true }
}

step "import-capability" {
  command   = "import"
  address   = "aws_eks_capability.argo"
  variables = { changed = true }
}

step "import-fargate-profile" {
  command   = "import"
  address   = "aws_eks_fargate_profile.jobs"
  variables = { changed = true }
}

step "import-access-entry" {
  command   = "import"
  address   = "aws_eks_access_entry.developers"
  variables = { changed = true }
}

step "import-access-policy-association" {
  command   = "import"
  address   = "aws_eks_access_policy_association.view"
  variables = { changed = true }
}

step "import-pod-identity-association" {
  command   = "import"
  address   = "aws_eks_pod_identity_association.web"
  variables = { changed = true }
}

step "import-identity-provider-config" {
  command   = "import"
  address   = "aws_eks_identity_provider_config.sso"
  variables = { changed = true }
}

step "import-cluster" {
  command   = "import"
  address   = "aws_eks_cluster.main"
  variables = { changed = true }
}

step "destroy" {
  command   = "destroy"
  variables = { changed = true }
}
