# While the cluster's replacement is planned, its endpoint is unknown. The kubernetes provider reads unknown as
# unset, and its client falls back to http://localhost to refresh the namespace. No release cures it. Replace
# the cluster and its contents in separate runs, as in ../in-stages.
title = "Replacing a GKE cluster makes the kubernetes provider dial localhost"

provider "hashicorp/google" { version = "3.51.0" }
provider "hashicorp/kubernetes" { version = "1.13.2" }

step "create" { command = "apply" }

step "replace" {
  command   = "plan"
  variables = { name = "b" }

  expect "misdirected" { matches = "^localhost" }
  expect "error" { matches = "localhost/api/v1/namespaces/ingress.*connection refused" }
}
