# Cause: with a control_plane block and no acl, the provider sends an ACL that is off and has no addresses. The
# service gives it back with null for them, and the read that ends the create follows that pointer.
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

  expect "panic" { matches = "flattenLKEClusterControlPlane" }
}
