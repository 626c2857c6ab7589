# ../localhost, on the second pair of releases that the report names.
title  = "Under Terraform 1.1.6, a tag change sends the kubernetes provider to a service on localhost"
report = "https://github.com/hashicorp/terraform-provider-kubernetes/issues/1479"

nightly = true

cli "terraform" { version = "1.1.6" }

provider "hashicorp/aws" { version = "3.22.0" }
provider "hashicorp/kubernetes" { version = "2.10.0" }

decoy "localhost" { answer = "not-found" }

step "create" { command = "apply" }

step "retag" {
  command   = "plan"
  variables = { tag = "new" }

  expect "misdirected" { matches = "^localhost" }
}
