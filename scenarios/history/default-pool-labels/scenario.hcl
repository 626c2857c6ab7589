# The cluster's update has code for only some of its default pool's settings.
format = 2
title  = "An apply says that it has changed the default pool's labels, and sends nothing"
report = "https://github.com/hashicorp/terraform-provider-google/issues/19225"

provider "hashicorp/google" {
  version  = "5.42.0"
  fixed_in = "6.10.0"
}

step "create" { command = "apply" }

step "relabel" {
  command   = "apply"
  variables = { owner = "search" }

  expect "lost-update" { matches = "node_config.resource_labels" }
}
