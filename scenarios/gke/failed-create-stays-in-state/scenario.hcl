# Cause: the provider sets the id before it asks for the pool, and keeps it when the API refuses.
# Cure: 6.49.2 clears the id.
title   = "A node pool that the API refused stays in state"
report  = "https://github.com/hashicorp/terraform-provider-google/pull/24077"
nightly = true

provider "hashicorp/google" {
  version  = "6.49.1"
  fixed_in = "6.49.2"
}

step "cluster" {
  command = "apply"
  targets = ["google_container_cluster.main"]
}

step "pool" {
  command = "apply"

  fault {
    operation = "gke.nodePools.create"
    status    = 400
  }

  expect "state-mismatch" { matches = "google_container_node_pool missing from the cloud" }
}
