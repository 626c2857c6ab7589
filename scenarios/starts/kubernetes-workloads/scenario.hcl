# An ordinary configuration, for `provoke fuzz` to start from.
title   = "Kubernetes workloads other than a deployment"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}
