# A control: nothing is wrong, so nothing may be found.
# Each step makes one pool. This release makes several in a random order, which the next plan shows as a diff.
title = "A cluster lives its whole life on a healthy LKE, with a provider from 2020"

provider "linode/linode" { version = "1.12.4" }

step "create" { command = "apply" }
step "plan" { command = "plan" }

step "update" {
  command   = "apply"
  variables = { changed = true }
}

step "add-pool" {
  command   = "apply"
  variables = { changed = true, second_pool = true }
}

step "plan-updated" {
  command   = "plan"
  variables = { changed = true, second_pool = true }
}

step "import-cluster" {
  command   = "import"
  address   = "linode_lke_cluster.main"
  variables = { changed = true, second_pool = true }
}

step "destroy" {
  command   = "destroy"
  variables = { changed = true, second_pool = true }
}
