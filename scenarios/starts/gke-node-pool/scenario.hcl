# An ordinary configuration, for `provoke fuzz` to start from.
title   = "A GKE cluster with a node pool"
nightly = true

provider "hashicorp/google" {
  version = "7.33.0"
}
