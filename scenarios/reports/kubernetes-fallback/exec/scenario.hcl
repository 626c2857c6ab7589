# Fetching the token with `exec` is often advised, and is not enough: the host still comes from a deferred data
# source. ../known-configuration is the cure.
title = "With exec authentication, a tag change still sends the kubernetes provider to localhost"

provider "hashicorp/aws" { version = "3.22.0" }
provider "hashicorp/kubernetes" { version = "2.10.0" }

step "create" { command = "apply" }

step "retag" {
  command   = "plan"
  variables = { tag = "new" }

  expect "misdirected" { matches = "^localhost" }
  expect "error" { matches = "connection refused" }
}
