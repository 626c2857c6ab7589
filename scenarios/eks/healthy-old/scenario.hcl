# A control: nothing is wrong, so nothing may be found. This release asks the global STS host and EC2 about the
# account, and has three of the resource types.
title = "EKS resources live their whole lives on a healthy API, under a provider and a CLI from 2020"

cli "terraform" { version = "0.13.7" }

provider "hashicorp/aws" { version = "3.22.0" }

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

step "import-fargate-profile" {
  command   = "import"
  address   = "aws_eks_fargate_profile.jobs"
  variables = { changed = true }
}

step "import-cluster" {
  command   = "import"
  address   = "aws_eks_cluster.old"
  variables = { changed = true }
}

step "destroy" {
  command   = "destroy"
  variables = { changed = true }
}
