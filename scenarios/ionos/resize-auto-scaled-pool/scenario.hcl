# Cause: the update fills in the request's auto-scaling limits only if they changed, and then reads them through
# that pointer whenever node_count changed. The API is healthy, and no PUT is ever sent.
# Cure: upgrade to 6.1.4.
title  = "Resizing an auto-scaled node pool crashes the provider"
report = "https://github.com/ionos-cloud/terraform-provider-ionoscloud/issues/219"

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
