# Cause: a node has no Linode for a while after it is made. A delete at that time reads the null as instance 0, and
# waits for an event about that instance until its timeout.
title = "Deleting a cluster whose node has no Linode yet waits for twenty minutes"

nightly = true

provider "linode/linode" { version = "3.13.0" }

step "create" { command = "apply" }

step "destroy" {
  command = "destroy"

  fault {
    operation = "lke.ListLKENodePools"
    null      = "$.data[*].nodes[*].instance_id"
  }

  expect "stall" { matches = "lke.ListEvents" }
}
