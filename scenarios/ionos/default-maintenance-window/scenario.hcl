# Cause: the API picks a maintenance window for a cluster that names none. The provider reads it into state, but the
# block is not computed, so every plan removes it.
# Cure: upgrade to 6.3.1, or write a maintenance_window block.
title  = "A cluster with no maintenance window shows a diff on every plan"
report = "https://github.com/ionos-cloud/terraform-provider-ionoscloud/pull/303"

nightly = true

provider "ionos-cloud/ionoscloud" {
  version  = "6.2.5"
  fixed_in = "6.3.1"
}

step "create" { command = "apply" }

step "plan" {
  command = "plan"

  expect "perpetual-diff" { matches = "maintenance_window" }
}
