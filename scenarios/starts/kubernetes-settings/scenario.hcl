# An ordinary configuration, for `provoke fuzz` to start from.
title   = "Kubernetes namespaces, config maps and secrets"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}
