# When discovery is forbidden, it yields no API groups and no error. The client takes its empty cache for a stale
# one and asks again, five times a second, for ever. The later release gives an error at once. It is one that is
# known to be good, and not the first.
title = "Refreshing a manifest never ends when discovery is forbidden"

provider "hashicorp/kubernetes" {
  version  = "2.10.0"
  fixed_in = "2.37.1"
}

cluster {}

step "create" { command = "apply" }

step "refresh" {
  command = "plan"

  fault {
    request = "GET /api"
    status  = 403
  }

  fault {
    request = "GET /apis"
    status  = 403
  }

  budget { stop_after_repeats = 300 }

  expect "stall" { matches = "refresh kubernetes_manifest repeats" }
}
