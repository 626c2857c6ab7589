# Not the reporter's hang, which is in ../as-reported, but another in the same setting: 39 manifests on an LKE
# cluster that has a harmless change in place. Every run repeats discovery for each manifest, and once discovery is
# forbidden the plan hangs, for the reason in ../endless-refresh.
# ../on-lke-next-release is the cure. The provider refuses a Terraform before 0.14.8.
title   = "With 39 manifests on LKE, the plan never ends"
nightly = true

cli "terraform" { version = "1.3.9" }

provider "linode/linode" { version = "1.12.4" }
provider "hashicorp/kubernetes-alpha" { version = "0.3.2" }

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

  budget { stop_after_repeats = 300 }

  expect "stall" { matches = "refresh kubernetes_manifest repeats" }
}
