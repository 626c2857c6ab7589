# Cause: only enterprise pools have a firewall, and the service makes a standard pool without the one that it
# names. The provider does not warn of that, and then no longer knows the pool as the one that it asked for.
# No release up to 3.13.0 cures it.
title  = "The firewall of a standard pool is never attached"
report = "https://github.com/linode/terraform-provider-linode/issues/2294"

nightly = true

provider "linode/linode" { version = "3.9.0" }

step "create" { command = "apply" }

step "plan" {
  command = "plan"

  expect "perpetual-diff" { matches = "firewall_id" }
}
