# A refresh reads Helm's record of the release, and none of the release's objects.
format = 2
title  = "A plan does not see that an object of a release was edited"
report = "https://github.com/hashicorp/terraform-provider-helm/issues/1297"

provider "hashicorp/helm" { version = "2.12.0" }

cluster {}

step "install" { command = "apply" }

step "plan" {
  command = "plan"

  outside {
    manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "web" }, data = { mode = "safe" } }
  }

  expect "missed-drift" { matches = "helm_release .*data.mode" }
  expect "plan" { matches = "no changes" }
}
