# An ordinary configuration, for `provoke fuzz` to start from.
title   = "Kubernetes volumes, claims and drivers"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}
