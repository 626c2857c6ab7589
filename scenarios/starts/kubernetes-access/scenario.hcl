# An ordinary configuration, for `provoke fuzz` to start from.
title   = "Kubernetes accounts, roles and credentials"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}
