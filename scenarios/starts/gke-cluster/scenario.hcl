# An ordinary configuration, for `provoke fuzz` to start from.
title   = "A GKE cluster with its default pool, and the data sources"
nightly = true

provider "hashicorp/google" {
  version = "7.33.0"
}
