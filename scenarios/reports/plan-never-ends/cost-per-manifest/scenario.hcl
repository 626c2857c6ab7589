# To learn a manifest's type, the provider lists every custom resource definition in the cluster, and does so
# several times for each manifest. The fixed release keeps the list.
title = "A plan lists all custom resource definitions for manifest after manifest"

provider "hashicorp/kubernetes" {
  version  = "2.37.1"
  fixed_in = "2.38.0"
}

cluster {}

scale "manifests" { sizes = [5, 10] }

step "plan" {
  command = "plan"

  expect "slow-path" { matches = "(?i)customresourcedefinitions" }
}
