# The plan keeps the annotations as they are, and the provider reads the object again after its wait, when
# the rollout has raised the revision annotation. No release fixes this. The change is made all the same.
title  = "Waiting for a manifest's rollout gives an inconsistent result"
report = "https://github.com/hashicorp/terraform-provider-kubernetes/issues/1591"

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}

step "create" {
  command   = "apply"
  variables = { image = "nginx:1.27" }
}

step "update" {
  command   = "apply"
  variables = { image = "nginx:1.28" }

  expect "inconsistent" {
    matches = "kubernetes_manifest.*annotations"
  }
}
