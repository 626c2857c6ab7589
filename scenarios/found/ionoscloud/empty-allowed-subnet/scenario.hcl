# The SDK gives nil for an empty string in a list, and the provider asserts that it is a string.
title   = "api_subnet_allow_list = [\"\"] crashes the provider"
nightly = true

provider "ionos-cloud/ionoscloud" {
  version = "6.7.34"
}

step "apply" {
  command = "apply"

  expect "panic" {
    matches = "failed type assertion in ionoscloud.resourcek8sClusterCreate"
  }
}
