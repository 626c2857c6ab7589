# Cause: an empty block reaches nodePoolUpdate as nil, which it takes for a map. The API is healthy.
# Cure: 4.67.0 checks for nil. Before it, give standard_rollout_policy an attribute.
title   = "Adding an empty standard_rollout_policy crashes the provider"
report  = "https://github.com/hashicorp/terraform-provider-google/pull/14693"
nightly = true

provider "hashicorp/google" {
  version  = "4.66.0"
  fixed_in = "4.67.0"
}

step "create" { command = "apply" }

step "blue-green" {
  command   = "apply"
  variables = { blue_green = true }

  expect "panic" { matches = "nodePoolUpdate" }
}
