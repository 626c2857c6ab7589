# Cause: the service may give null for the addresses of an ACL that has none, and the read that ends the create
# follows that pointer. The fault gives the reply that the report describes.
# Cure: upgrade to 2.34.1.
title  = "A control plane ACL without addresses crashes the provider"
report = "https://github.com/linode/terraform-provider-linode/pull/1766"

nightly = true

provider "linode/linode" {
  version  = "2.34.0"
  fixed_in = "2.34.1"
}

step "create" {
  command = "apply"

  fault {
    operation = "lke.GetLKEClusterControlPlaneACL"
    null      = "$.acl.addresses"
  }

  expect "panic" { matches = "flattenLKEClusterControlPlane" }
}
