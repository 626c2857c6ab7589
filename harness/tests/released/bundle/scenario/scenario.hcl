title = "A cluster without createdAt crashes the refresh"

cli "opentofu" {
  version = "1.11.5"
}

provider "hashicorp/aws" {
  version = "6.46.0"
}

step "create" {
  command = "apply"
}

step "refresh" {
  command = "plan"

  fault {
    request = "GET /clusters/*"
    remove  = "$.cluster.createdAt"
  }

  expect "panic" {
    matches = "nil dereference in eks.resourceClusterFlatten"
  }
}
