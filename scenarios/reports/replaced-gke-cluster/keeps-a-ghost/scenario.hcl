# Terraform 0.13 refreshes before it plans, while the old endpoint is still known, so it dials nothing wrong.
# It sees no reason to touch the namespace, which then goes with the old cluster. ../in-stages is the cure.
title = "Replacing a GKE cluster under Terraform 0.13 leaves its namespace in state"

cli "terraform" { version = "0.13.7" }

provider "hashicorp/google" { version = "3.51.0" }
provider "hashicorp/kubernetes" { version = "1.13.2" }

step "create" { command = "apply" }

step "replace" {
  command   = "apply"
  variables = { name = "b" }

  expect "state-mismatch" { matches = "kubernetes_namespace missing from the cloud" }
}
