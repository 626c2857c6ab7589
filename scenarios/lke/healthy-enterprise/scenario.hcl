# A control: nothing is wrong, so nothing may be found.
title = "An enterprise cluster lives its whole life on the beta API of a healthy LKE"

provider "linode/linode" { version = "3.13.0" }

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
