# A control: nothing is wrong, so nothing may be found.
format = 2
title  = "A network and its machines live their whole lives on derived AWS services"

provider "hashicorp/aws" { version = "6.46.0" }

step "create" { command = "apply" }
step "plan" { command = "plan" }

step "update" {
  command   = "apply"
  variables = { changed = true }
}

step "plan-updated" {
  command   = "plan"
  variables = { changed = true }
}

step "destroy" {
  command   = "destroy"
  variables = { changed = true }
}
