# A control: the provider sees both changes, and undoes them.
format = 2
title  = "A node pool is changed and then deleted by someone else"

provider "hashicorp/google" { version = "7.33.0" }

step "create" { command = "apply" }

step "relabel" {
  command = "apply"

  outside {
    resource = "google_container_node_pool.batch"
    set      = { "$.config.labels.role" = "other" }
  }

  expect "plan" { matches = "update google_container_node_pool.batch: node_config.labels" }
}

step "recreate" {
  command = "apply"

  outside {
    resource = "google_container_node_pool.batch"
    delete   = true
  }

  expect "plan" { matches = "^create google_container_node_pool.batch$" }
}

step "settled" {
  command = "plan"

  expect "plan" { matches = "no changes" }
}
