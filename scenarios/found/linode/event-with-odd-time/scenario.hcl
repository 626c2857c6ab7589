# Linode's Go client panics when a time_remaining does not parse, in place of returning an error.
title   = "An event whose time_remaining is no duration crashes the deletion of a cluster"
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
    set       = { "$.data[0].time_remaining" = "soon" }
  }

  expect "panic" {
    matches = "explicit panic in lke.waitForNodesDeleted"
  }
}
