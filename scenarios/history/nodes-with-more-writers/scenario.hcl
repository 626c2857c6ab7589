# The provider takes the type of every object in a list from the first, with the lengths of its lists.
format  = 2
title   = "A data source crashes on a node that has more writers than the one before it"
report  = "https://github.com/hashicorp/terraform-provider-kubernetes/issues/2430"
nightly = true

provider "hashicorp/kubernetes" {
  version  = "2.26.0"
  fixed_in = "2.30.0"
}

cluster {}

step "list" {
  command = "plan"

  # Each block is another writer, and so adds an entry to its node's `managedFields`.
  outside {
    manifest = { apiVersion = "v1", kind = "Node", metadata = { name = "a", labels = { pool = "main" } } }
  }

  outside {
    manifest = { apiVersion = "v1", kind = "Node", metadata = { name = "a", labels = { tier = "web" } } }
  }

  outside {
    manifest = { apiVersion = "v1", kind = "Node", metadata = { name = "b", labels = { pool = "main" } } }
  }

  outside {
    manifest = { apiVersion = "v1", kind = "Node", metadata = { name = "b", labels = { tier = "web" } } }
  }

  outside {
    manifest = { apiVersion = "v1", kind = "Node", metadata = { name = "b", labels = { team = "shop" } } }
  }

  expect "panic" { matches = "sliceToTFTupleValue" }
}
