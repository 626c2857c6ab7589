# ../resize-auto-scaled-pool, on the reporter's own CLI.
title  = "Resizing an auto-scaled node pool crashes the provider under Terraform 1.1.7"
report = "https://github.com/ionos-cloud/terraform-provider-ionoscloud/issues/219"

nightly = true

cli "terraform" { version = "1.1.7" }

provider "ionos-cloud/ionoscloud" {
  version  = "6.1.3"
  fixed_in = "6.1.4"
}

step "create" {
  command   = "apply"
  variables = { node_count = 1 }
}

step "resize" {
  command   = "apply"
  variables = { node_count = 3 }

  expect "panic" { matches = "resourcek8sNodePoolUpdate" }
}
