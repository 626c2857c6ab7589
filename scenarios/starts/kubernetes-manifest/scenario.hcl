# An ordinary configuration, for `provoke fuzz` to start from.
title   = "A Kubernetes manifest, and the data sources for any kind"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}
