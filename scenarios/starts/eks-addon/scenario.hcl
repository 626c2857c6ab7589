# An ordinary configuration, for `provoke fuzz` to start from.
title   = "An EKS add-on and a capability"
nightly = true

provider "hashicorp/aws" {
  version = "6.46.0"
}
