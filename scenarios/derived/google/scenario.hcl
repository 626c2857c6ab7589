# A control: nothing is wrong, so nothing may be found.
format = 2
title  = "A network, an account, a bucket and a database live their whole lives on derived Google services"

provider "hashicorp/google" { version = "7.33.0" }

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
