# A control: nothing is wrong, so nothing may be found.
title   = "A cluster lives its whole life on a healthy LKE, with a 2.x provider"
nightly = true

provider "linode/linode" { version = "2.34.1" }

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
