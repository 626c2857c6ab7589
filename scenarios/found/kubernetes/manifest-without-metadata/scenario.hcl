# The provider asserts that `metadata` is a map.
title   = "An applied manifest that comes back without metadata crashes the provider"
nightly = true

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}

step "apply" {
  command = "apply"

  fault {
    operation = "kube.patch.configmaps"
    remove    = "$.metadata"
  }

  expect "panic" {
    matches = "failed type assertion in provider.RemoveServerSideFields < provider.RawProviderServer.ApplyResourceChange"
  }
}
