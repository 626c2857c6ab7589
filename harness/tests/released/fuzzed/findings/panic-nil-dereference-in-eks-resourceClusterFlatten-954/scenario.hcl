# Found by `provoke fuzz`. It needs a reply that the API's description allows.
title = "panic: nil dereference in eks.resourceClusterFlatten < eks.resourceClusterRead"

cli "opentofu" {
  version = "1.11.5"
}

provider "hashicorp/aws" {
  version = "6.46.0"
}

step "create" {
  command = "apply"
}

step "refresh" {
  command = "plan"

  fault {
    operation = "eks.DescribeCluster"
    remove    = "$.cluster.createdAt"
  }

  expect "panic" {
    matches = "nil dereference in eks.resourceClusterFlatten < eks.resourceClusterRead"
  }
}
