# A control: nothing is wrong, so nothing may be found. Today's GKE puts a label of its own on every node pool,
# which releases before 6.18.1 want to remove. The mock keeps the label from a provider of that age.
title   = "A node_config plans empty under a provider from before GKE's own labels"
nightly = true

provider "hashicorp/google" { version = "6.8.0" }

step "create" { command = "apply" }

step "plan" { command = "plan" }
