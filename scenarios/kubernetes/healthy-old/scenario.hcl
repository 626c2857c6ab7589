# A control: nothing is wrong, so any finding is a false alarm. The cluster is as old as the provider,
# which needs beta APIs and a token Secret for each service account.
title   = "An old kubernetes provider manages a healthy cluster with no finding"
nightly = true

cli "terraform" {
  version = "0.13.7"
}

provider "hashicorp/kubernetes" {
  version = "1.13.2"
}

cluster {
  version = "1.20.3"
}

step "create" {
  command = "apply"
}

step "plan" {
  command = "plan"
}

step "update" {
  command   = "apply"
  variables = { release = 2 }
}

step "plan-again" {
  command   = "plan"
  variables = { release = 2 }
}

step "import-deployment" {
  command   = "import"
  address   = "kubernetes_deployment.web"
  variables = { release = 2 }
}

step "destroy" {
  command   = "destroy"
  variables = { release = 2 }
}
