# A control: nothing is wrong, so nothing may be found.
title = "A node pool lives its whole life on a healthy LKE"

provider "linode/linode" { version = "3.13.0" }

step "create" { command = "apply" }
step "plan" { command = "plan" }

step "update" {
  command   = "apply"
  variables = { changed = true }
}

step "upgrade" {
  command   = "apply"
  variables = { changed = true, k8s_version = "1.35" }
}

step "import-pool" {
  command   = "import"
  address   = "linode_lke_node_pool.workers"
  variables = { changed = true, k8s_version = "1.35" }
}

step "plan-updated" {
  command   = "plan"
  variables = { changed = true, k8s_version = "1.35" }
}

step "destroy" {
  command   = "destroy"
  variables = { changed = true, k8s_version = "1.35" }
}
