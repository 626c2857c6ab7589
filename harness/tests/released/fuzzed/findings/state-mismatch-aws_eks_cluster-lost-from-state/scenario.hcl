# Found by `provoke fuzz`. It needs a reply that the API's description allows.
title = "state-mismatch: aws_eks_cluster lost from state"

cli "opentofu" {
  version = "1.11.5"
}

provider "hashicorp/aws" {
  version = "6.46.0"
}

step "create" {
  command = "apply"
}

step "refresh (refresh)" {
  command = "refresh"

  fault {
    operation = "eks.DescribeCluster"
    remove    = "$.cluster"
  }

  expect "state-mismatch" {
    matches = "aws_eks_cluster lost from state"
  }
}
