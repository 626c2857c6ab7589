# The SDK gives nil for an empty string in a list, and the provider asserts that it is a string.
title   = "An empty value in a filter of Linodes crashes the provider"
nightly = true

provider "linode/linode" {
  version = "3.13.0"
}

step "plan" {
  command = "plan"

  expect "panic" {
    matches = "failed type assertion in helper.FilterConfig.ConstructFilterString"
  }
}
