# An ordinary configuration, for `provoke fuzz` to start from.
title   = "Resources that edit a part of a Kubernetes object"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}
