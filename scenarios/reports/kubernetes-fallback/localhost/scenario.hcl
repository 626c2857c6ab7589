# Any pending change to the cluster, even of a tag, defers the data sources that depend on it. The kubernetes
# provider reads their unknown values as unset and falls back to localhost. A service there answers 404, so the
# plan succeeds and wants to create the object again. ../known-configuration is the cure.
title = "A tag change sends the kubernetes provider to a service on localhost"

provider "hashicorp/aws" { version = "3.22.0" }
provider "hashicorp/kubernetes" { version = "2.6.1" }

decoy "localhost" { answer = "not-found" }

step "create" { command = "apply" }

step "retag" {
  command   = "plan"
  variables = { tag = "new" }

  expect "misdirected" { matches = "^localhost" }
}
