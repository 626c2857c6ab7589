# While it waits for the nodes to go, the delete reads the entity of each event through a pointer.
title   = "An event without an entity crashes the deletion of a cluster"
nightly = true

provider "linode/linode" {
  version = "3.13.0"
}

step "apply" {
  command = "apply"
}

step "destroy" {
  command = "destroy"

  fault {
    operation = "lke.ListEvents"
    remove    = "$.data[0].entity"
  }

  expect "panic" {
    matches = "nil dereference in lke.waitForNodesDeleted"
  }
}
