# The provider decides whether the metadata will change before it has read the chart's new version, and so
# plans to keep the old. The fixed release decides afterwards.
title  = "Raising the version of a local chart gives an inconsistent result"
report = "https://github.com/hashicorp/terraform-provider-helm/issues/1664"

provider "hashicorp/helm" {
  version  = "3.1.0"
  fixed_in = "3.1.1"
}

cluster {}

step "create" {
  command = "apply"
}

step "upgrade" {
  command = "apply"
  config  = "raised"

  expect "inconsistent" {
    matches = "helm_release.*metadata"
  }
}
