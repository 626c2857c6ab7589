# Since 2.0 the provider no longer reads ~/.kube/config unasked, and it takes an empty configuration without
# complaint. In a pod it then writes to the cluster that it runs in, and both commands succeed.
# ../with-provider-block is the cure.
title = "With no provider block, the kubernetes provider writes to the cluster that it runs in"

provider "hashicorp/kubernetes" { version = "3.1.0" }

cluster {}

decoy "pod" { answer = "cluster" }

step "create" {
  command = "apply"

  expect "misdirected" { matches = "pod, with credentials" }
}

step "destroy" {
  command = "destroy"

  expect "misdirected" { matches = "pod, with credentials" }
}
