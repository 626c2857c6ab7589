# An ordinary configuration, for `provoke fuzz` to start from.
title   = "The ways into an EKS cluster"
nightly = true

provider "hashicorp/aws" {
  version = "6.46.0"
}
