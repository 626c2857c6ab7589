# Cause: the plan succeeds, and then `show -json`, which Terraform Cloud runs after every plan, does not end. To
# mark what is unknown, Terraform walks each field of an object twice, so every level of nesting doubles the time.
# The reporter's definitions, which are cert-manager's, nest about as deeply. No provider is at fault.
# Cure: upgrade Terraform to 1.1.7.
title  = "Terraform 0.14.8 never finishes showing the plan for a custom resource definition on LKE"
report = "https://github.com/hashicorp/terraform-provider-kubernetes-alpha/issues/182"

nightly = true

cli "terraform" {
  version  = "0.14.8"
  fixed_in = "1.1.7"
}

provider "linode/linode" { version = "1.16.0" }
provider "hashicorp/kubernetes-alpha" { version = "0.3.2" }

# Only for its version, which every cluster in the run takes. The reporter's 1.20.4 is not on conda-forge.
cluster { version = "1.20.3" }

step "cluster" {
  command = "apply"
  targets = ["linode_lke_cluster.main"]
}

step "plan" { command = "plan" }

step "show" {
  command = "show"

  budget { stop_after_real_time = "45s" }

  expect "stall" { matches = "the CLI makes no request" }
}
