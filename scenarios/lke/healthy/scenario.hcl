# A control: nothing is wrong, so nothing may be found. The update replaces one pool and adds another.
title = "A cluster lives its whole life on a healthy LKE"

provider "linode/linode" { version = "1.12.4" }

step "create" { command = "apply" }
step "plan" { command = "plan" }

step "update" {
  command   = "apply"
  variables = { changed = true }
}

step "plan-updated" {
  command   = "plan"
  variables = { changed = true }
}

step "import-cluster" {
  command   = "import"
  address   = "linode_lke_cluster.main"
  variables = { changed = true }
}

step "destroy" {
  command   = "destroy"
  variables = { changed = true }
}
