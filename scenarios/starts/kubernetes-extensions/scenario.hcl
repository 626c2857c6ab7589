# An ordinary configuration, for `provoke fuzz` to start from.
title   = "Kubernetes webhooks, policies and API services"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}
