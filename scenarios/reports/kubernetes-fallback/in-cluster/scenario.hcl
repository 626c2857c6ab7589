# As in ../localhost, but in a pod, where the client falls back to the cluster that it runs in and sends the
# pod's token. That cluster lacks the object, so it is dropped from state, and creating it again in the right
# cluster is refused. ../known-configuration is the cure.
title = "In a pod, a tag change makes the kubernetes provider lose an object"

provider "hashicorp/aws" { version = "3.22.0" }
provider "hashicorp/kubernetes" { version = "2.10.0" }

decoy "pod" { answer = "cluster" }

step "create" { command = "apply" }

step "retag" {
  command   = "apply"
  variables = { tag = "new" }

  expect "misdirected" { matches = "pod, with credentials" }
  expect "state-mismatch" { matches = "kubernetes_config_map lost from state" }
  expect "error" { matches = "already exists" }
}
