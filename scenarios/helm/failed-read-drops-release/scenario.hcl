# Read asks whether the release exists, and acts on "no" before it looks at the error that came with it.
# No release fixes this. To recover, import the release again or set upgrade_install.
title  = "One failed read drops a release from state"
report = "https://github.com/hashicorp/terraform-provider-helm/issues/1669"

provider "hashicorp/helm" {
  version = "3.1.2"
}

cluster {}

step "create" {
  command = "apply"
}

step "outage" {
  command = "apply"

  fault {
    operation = "kube.list.secrets"
    status    = 500
  }

  expect "state-mismatch" {
    matches = "helm_release"
  }
}

step "retry" {
  command = "apply"

  expect "error" {
    matches = "cannot re-use a name"
  }
}
