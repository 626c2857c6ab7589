# State holds the chart's "v0.1.0" and the configuration says "0.1.0". The provider takes that for a new
# version and marks the metadata as unknown. The fixed release ignores the "v".
title   = "A chart version that starts with v shows as a change in every plan"
report  = "https://github.com/hashicorp/terraform-provider-helm/issues/1150"
nightly = true

provider "hashicorp/helm" {
  version  = "2.10.0"
  fixed_in = "2.10.1"
}

cluster {}

step "create" {
  command = "apply"
}

step "plan" {
  command = "plan"

  expect "perpetual-diff" {
    matches = "helm_release"
  }
}
