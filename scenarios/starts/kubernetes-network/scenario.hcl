# An ordinary configuration, for `provoke fuzz` to start from.
title   = "Kubernetes services, ingresses and endpoints"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}
