# A control: nothing is wrong, so nothing may be found.
title = "Every IONOS resource type lives its whole life on a healthy API"

provider "ionos-cloud/ionoscloud" { version = "6.7.34" }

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

step "import-node-pool" {
  command   = "import"
  address   = "ionoscloud_k8s_node_pool.workers"
  variables = { changed = true }
}

step "import-cluster" {
  command   = "import"
  address   = "ionoscloud_k8s_cluster.main"
  variables = { changed = true }
}

step "import-lan" {
  command   = "import"
  address   = "ionoscloud_lan.private"
  variables = { changed = true }
}

step "import-datacenter" {
  command   = "import"
  address   = "ionoscloud_datacenter.main"
  variables = { changed = true }
}

step "destroy" {
  command   = "destroy"
  variables = { changed = true }
}
