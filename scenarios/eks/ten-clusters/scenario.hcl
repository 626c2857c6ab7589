# A control for the virtual clock: ten waiters share it, and none may time out, however loaded the machine is.
title   = "Ten clusters are created, updated and destroyed in parallel"
nightly = true

provider "hashicorp/aws" { version = "6.46.0" }

step "create" { command = "apply" }

step "update" {
  command   = "apply"
  variables = { changed = true }
}

step "destroy" {
  command   = "destroy"
  variables = { changed = true }
}
