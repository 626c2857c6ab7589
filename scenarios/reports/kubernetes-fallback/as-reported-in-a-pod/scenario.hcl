# ../in-cluster, on the reporter's own CLI and provider.
title  = "In a pod, under Terraform 1.0.1, the kubernetes provider turns to the cluster that it runs in"
report = "https://github.com/hashicorp/terraform-provider-kubernetes/issues/1479"

nightly = true

cli "terraform" { version = "1.0.1" }

provider "hashicorp/aws" { version = "3.22.0" }
provider "hashicorp/kubernetes" { version = "2.6.1" }

decoy "pod" { answer = "cluster" }

step "create" { command = "apply" }

step "retag" {
  command   = "plan"
  variables = { tag = "new" }

  expect "misdirected" { matches = "pod, with credentials" }
}
