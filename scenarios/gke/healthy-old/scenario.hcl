# A control: nothing is wrong, so nothing may be found. This release speaks v1beta1, and uses the fields that
# the API has since replaced.
title = "A cluster and a node pool live their whole lives on a healthy GKE, under a provider from 2020"

provider "hashicorp/google" { version = "3.51.0" }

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

step "import-pool" {
  command   = "import"
  address   = "google_container_node_pool.workers"
  variables = { changed = true }
}

step "import-cluster" {
  command   = "import"
  address   = "google_container_cluster.main"
  variables = { changed = true }
}

step "destroy" {
  command   = "destroy"
  variables = { changed = true }
}
