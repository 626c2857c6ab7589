# Cause: the wait for a new add-on counts DEGRADED as pending. CoreDNS on a cluster with no nodes stays DEGRADED, so
# the provider polls until its own timeout of 20 minutes.
# Cure: none in the provider. Create the nodes first, with depends_on.
title  = "An add-on that stays DEGRADED stalls the apply for 20 minutes"
report = "https://github.com/hashicorp/terraform-provider-aws/issues/44669"

provider "hashicorp/aws" { version = "6.46.0" }

step "create" {
  command = "apply"

  fault {
    operation = "eks.DescribeAddon"
    set       = { "$.addon.status" = "DEGRADED" }
  }

  expect "stall" { matches = "create aws_eks_addon repeats eks.DescribeAddon" }
}
