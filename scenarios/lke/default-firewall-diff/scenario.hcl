# Cause: the service gives each enterprise pool a firewall. The provider's firewall_id is not computed, so every
# plan wants to take that firewall away.
# Cure: upgrade to 3.9.0.
title  = "The firewall_id of an enterprise pool always differs"
report = "https://github.com/linode/terraform-provider-linode/pull/2262"

nightly = true

provider "linode/linode" {
  version  = "3.8.0"
  fixed_in = "3.9.0"
}

step "create" { command = "apply" }

step "plan" {
  command = "plan"

  expect "perpetual-diff" { matches = "firewall_id" }
}
