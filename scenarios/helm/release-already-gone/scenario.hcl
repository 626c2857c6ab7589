# Uninstalling a release that is gone gives no result, and the provider reads a field of it anyway. The
# fixed release checks first.
title   = "Destroying a release that is already gone crashes the provider"
report  = "https://github.com/hashicorp/terraform-provider-helm/issues/1501"
nightly = true

provider "hashicorp/helm" {
  version  = "2.16.0"
  fixed_in = "2.16.1"
}

cluster {}

step "create" {
  command = "apply"
}

step "destroy" {
  command = "destroy"

  expect "panic" {
    matches = "resourceReleaseDelete"
  }
}
