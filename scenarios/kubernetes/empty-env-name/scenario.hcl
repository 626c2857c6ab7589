# The plugin SDK hands over a block whose values are all empty as nil, and the provider takes it for a
# map. The fixed release skips such a block.
title  = "An env block with an empty name crashes the provider"
report = "https://github.com/hashicorp/terraform-provider-kubernetes/commit/af628768a26ea1952954bfd31ab5eb6396a78fe5"

provider "hashicorp/kubernetes" {
  version  = "2.6.1"
  fixed_in = "2.7.0"
}

cluster {}

step "create" {
  command = "apply"

  expect "panic" {
    matches = "expandContainerEnv"
  }
}
