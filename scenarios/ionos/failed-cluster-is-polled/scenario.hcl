# Cause: the wait for a new cluster asks only whether its state is ACTIVE, so FAILED counts as not ready yet.
# Cure: upgrade to 6.4.19, which reports the state as an error at once.
title  = "A cluster in state FAILED is polled until the timeout"
report = "https://github.com/ionos-cloud/terraform-provider-ionoscloud/pull/593"

nightly = true

provider "ionos-cloud/ionoscloud" {
  version  = "6.4.18"
  fixed_in = "6.4.19"
}

step "create" {
  command = "apply"

  fault {
    request = "GET /cloudapi/v6/k8s/*"
    set     = { "$.metadata.state" = "FAILED" }
  }

  expect "stall" { matches = "create ionoscloud_k8s_cluster repeats" }
}
