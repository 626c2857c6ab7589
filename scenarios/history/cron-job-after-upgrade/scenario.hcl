# 2.25.0 gives the job template's namespace a default, which the state of earlier releases lacks.
format = 2
title  = "An upgrade plans to replace a cron job that nobody has changed"
report = "https://github.com/hashicorp/terraform-provider-kubernetes/issues/2385"

provider "hashicorp/kubernetes" {
  version  = "2.25.0"
  fixed_in = "2.25.2"
}

cluster {}

step "create" {
  command  = "apply"
  versions = { kubernetes = "2.24.0" }
}

step "upgrade" {
  command = "plan"

  expect "upgrade-diff" { matches = "job_template.metadata.namespace" }
  expect "plan" { matches = "replace kubernetes_cron_job_v1.backup" }
}
