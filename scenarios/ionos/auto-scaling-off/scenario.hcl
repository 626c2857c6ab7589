# Cause: once the auto_scaling block is removed, the update still checks node_count against its limits, which now
# read as zero. It fails with an ordinary error, and no PUT is ever sent.
# Cure: upgrade to 6.2.5.
title  = "Auto-scaling of a node pool cannot be switched off"
report = "https://github.com/ionos-cloud/terraform-provider-ionoscloud/pull/283"

nightly = true

provider "ionos-cloud/ionoscloud" {
  version  = "6.2.4"
  fixed_in = "6.2.5"
}

step "create" { command = "apply" }

step "switch-off" {
  command   = "apply"
  variables = { limits = [] }

  expect "error" { matches = "node_count cannot be greater than max_node_count" }
}
