# Cause: the data source formats the cluster's creation time through a pointer that is nil when the reply has no
# createdAt, which the API's description allows.
# Cure: read the time with aws.ToTime, or leave the attribute unset.
title = "A cluster without createdAt crashes the aws_eks_cluster data source"

provider "hashicorp/aws" { version = "6.46.0" }

step "create" {
  command = "apply"
  targets = ["aws_eks_cluster.main"]
}

# With no refresh, only the data source reads the cluster.
step "read" {
  command = "plan"
  refresh = false

  fault {
    operation = "eks.DescribeCluster"
    remove    = "$.cluster.createdAt"
  }

  expect "panic" { matches = "dataSourceClusterRead" }
}
