# An ordinary configuration, for `provoke fuzz` to start from.
title   = "A Kubernetes deployment"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}
