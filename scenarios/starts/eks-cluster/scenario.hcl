# An ordinary configuration, for `provoke fuzz` to start from.
title   = "An EKS cluster and its data source"
nightly = true

provider "hashicorp/aws" {
  version = "6.46.0"
}
