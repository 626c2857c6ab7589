# Kubernetes adds node.kubernetes.io tolerations to pods, so the provider drops them when it reads. It
# does so in pod templates too, where only the user can have put them. The fixed release keeps those.
title  = "A toleration of a well-known taint shows as a change in every plan"
report = "https://github.com/hashicorp/terraform-provider-kubernetes/issues/2380"

provider "hashicorp/kubernetes" {
  version  = "2.37.1"
  fixed_in = "2.38.0"
}

cluster {}

step "create" {
  command = "apply"
}

step "plan" {
  command = "plan"

  expect "perpetual-diff" {
    matches = "kubernetes_deployment_v1.*toleration"
  }
}
