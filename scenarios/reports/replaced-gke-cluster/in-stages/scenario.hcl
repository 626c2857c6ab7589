# A control. No run needs the kubernetes provider while its configuration is unknown.
title = "Replacing a GKE cluster in stages finds nothing"

provider "hashicorp/google" { version = "3.51.0" }
provider "hashicorp/kubernetes" { version = "1.13.2" }

step "create" { command = "apply" }

step "empty" {
  command = "destroy"
  targets = ["kubernetes_namespace.ingress"]
}

step "replace" {
  command   = "apply"
  variables = { name = "b" }
}

step "plan" {
  command   = "plan"
  variables = { name = "b" }
}
