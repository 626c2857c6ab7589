# Cause: flattenNodePool reads the fields of `management`, which the API may leave out.
# Cure: 6.10.0 checks that it is there.
title   = "A node pool without management settings crashes the provider"
report  = "https://github.com/hashicorp/terraform-provider-google/issues/19895"
nightly = true

provider "hashicorp/google" {
  version  = "6.8.0"
  fixed_in = "6.10.0"
}

step "create" { command = "apply" }

step "refresh" {
  command = "plan"

  fault {
    operation = "gke.nodePools.get"
    remove    = "$.management"
  }

  expect "panic" { matches = "flattenNodePool" }
}
