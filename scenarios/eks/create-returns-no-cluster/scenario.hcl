# Cause: the provider takes the new cluster's name from the reply to CreateCluster without checking that the
# reply has a cluster, which the API's description does not promise.
# Cure: check it, or use the name that was sent.
title = "A CreateCluster reply with no cluster crashes the provider"

provider "hashicorp/aws" { version = "6.46.0" }

step "create" {
  command = "apply"

  fault {
    operation = "eks.CreateCluster"
    null      = "$.cluster"
  }

  expect "panic" { matches = "resourceClusterCreate" }
}
