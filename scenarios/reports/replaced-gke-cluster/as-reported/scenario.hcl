# ../dials-localhost, on the reporter's own CLI. Terraform 0.14 is the first to refresh a resource while it plans
# it, and so with the provider's configuration as planned. ../as-reported-on-0.13 is the control.
title  = "Replacing a GKE cluster under Terraform 0.14.0 makes the kubernetes provider dial localhost"
report = "https://github.com/hashicorp/terraform/issues/27363"

nightly = true

cli "terraform" { version = "0.14.0" }

provider "hashicorp/google" { version = "3.51.0" }
provider "hashicorp/kubernetes" { version = "1.13.2" }

step "create" { command = "apply" }

step "replace" {
  command   = "plan"
  variables = { name = "b" }

  expect "misdirected" { matches = "^localhost" }
  expect "error" { matches = "localhost/api/v1/namespaces/ingress.*connection refused" }
}
