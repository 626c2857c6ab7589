# An ordinary configuration, for `provoke fuzz` to start from.
title   = "An EKS node group and a Fargate profile"
nightly = true

provider "hashicorp/aws" {
  version = "6.46.0"
}
