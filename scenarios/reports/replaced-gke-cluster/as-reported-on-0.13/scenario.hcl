# The control for ../as-reported: the same plan, on the release that worked for the reporter. To see what applying
# that plan does, run ../keeps-a-ghost.
title  = "Planning a GKE cluster's replacement under Terraform 0.13.5 finds nothing"
report = "https://github.com/hashicorp/terraform/issues/27363"

nightly = true

cli "terraform" { version = "0.13.5" }

provider "hashicorp/google" { version = "3.51.0" }
provider "hashicorp/kubernetes" { version = "1.13.2" }

step "create" { command = "apply" }

step "replace" {
  command   = "plan"
  variables = { name = "b" }
}
