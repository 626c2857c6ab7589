# The waiter takes status.conditions for a list without checking that it is there, and a Namespace has
# none. The fixed release keeps waiting, and times out.
title   = "Waiting for a condition of an object that has none crashes the provider"
report  = "https://github.com/hashicorp/terraform-provider-kubernetes/issues/2008"
nightly = true

provider "hashicorp/kubernetes" {
  version  = "2.18.0"
  fixed_in = "2.18.1"
}

cluster {}

step "create" {
  command = "apply"

  expect "panic" {
    matches = "ConditionsWaiter.*Wait"
  }
}
