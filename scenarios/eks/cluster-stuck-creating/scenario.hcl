# The provider polls until its own timeout of 30 minutes, which the virtual clock reaches in seconds. Nothing is
# wrong with the provider: this shows what a stall looks like.
title = "A cluster that stays in CREATING stalls the apply for 30 minutes"

provider "hashicorp/aws" { version = "6.46.0" }

step "create" {
  command = "apply"

  fault {
    operation = "eks.DescribeCluster"
    set       = { "$.cluster.status" = "CREATING" }
  }

  expect "stall" { matches = "create aws_eks_cluster repeats eks.DescribeCluster" }
}
