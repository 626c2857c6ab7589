# An ordinary configuration, for `provoke fuzz` to start from.
title   = "Kubernetes autoscalers, budgets, classes and quotas"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}
