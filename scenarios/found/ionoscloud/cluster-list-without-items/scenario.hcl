# The check for an empty list lets a missing one through.
title   = "A list of clusters without items crashes the provider"
nightly = true

provider "ionos-cloud/ionoscloud" {
  version = "6.7.34"
}

step "apply" {
  command = "apply"
}

step "plan" {
  command = "plan"

  fault {
    operation = "ionos.K8sGet"
    remove    = "$.items"
  }

  expect "panic" {
    matches = "nil dereference in ionoscloud.dataSourceK8sReadClusters"
  }
}
