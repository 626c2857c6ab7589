# A control: nothing is wrong, so nothing may be found. The update goes through most of the API's setters.
title = "A cluster and a node pool live their whole lives on a healthy GKE"

provider "hashicorp/google" { version = "7.33.0" }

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

# An import turns deletion_protection on, and only an apply turns it off again.
step "unprotect" {
  command   = "apply"
  variables = { changed = true }
}

step "destroy" {
  command   = "destroy"
  variables = { changed = true }
}
