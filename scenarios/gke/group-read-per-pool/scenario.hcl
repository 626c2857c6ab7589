# Cause: the cluster and each node pool get every instance group one by one, to learn the node counts.
# A plan of eight pools makes 37 requests.
# Cure: 7.17.0 lists the groups and the pools once, and makes 6.
title   = "A refresh reads each node pool's instance group separately"
report  = "https://github.com/hashicorp/terraform-provider-google/pull/25784"
nightly = true

provider "hashicorp/google" {
  version  = "7.16.0"
  fixed_in = "7.17.0"
}

step "create" { command = "apply" }

step "refresh" {
  command = "plan"

  budget { requests = 15 }

  expect "slow-path" { matches = "instanceGroupManagers" }
}
