# The control for ../on-lke: the next release gives an error where that one hangs. It is a scenario of its own, and
# no `fixed_in`, because it still repeats discovery for each manifest.
title   = "With 39 manifests on LKE, the next release fails at once"
nightly = true

cli "terraform" { version = "1.3.9" }

provider "linode/linode" { version = "1.12.4" }
provider "hashicorp/kubernetes-alpha" { version = "0.3.3" }

# Only for its version, which every cluster in the run takes.
cluster { version = "1.20.3" }

step "cluster" {
  command = "apply"
  targets = ["linode_lke_cluster.main"]
}

step "manifests" {
  command = "apply"

  expect "slow-path" { matches = "kube.discovery" }
}

step "relabel" {
  command   = "plan"
  variables = { label = "renamed" }

  expect "slow-path" { matches = "kube.discovery" }
}

step "forbidden" {
  command   = "plan"
  variables = { label = "renamed" }

  fault {
    request = "GET /api"
    status  = 403
  }

  fault {
    request = "GET /apis"
    status  = 403
  }

  expect "error" {}
}
