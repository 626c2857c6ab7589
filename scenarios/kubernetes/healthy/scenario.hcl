# A control: nothing is wrong, so any finding is a false alarm. The provider's waits are on, so each
# controller that provoke stands in for has to do its part.
title = "The kubernetes provider manages a healthy cluster with no finding"

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

cluster {}

# A custom resource cannot be planned until its definition exists.
step "define" {
  command = "apply"
  targets = ["kubernetes_manifest.widgets"]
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

step "import-namespace" {
  command   = "import"
  address   = "kubernetes_namespace_v1.shop"
  variables = { release = 2 }
}

step "import-deployment" {
  command   = "import"
  address   = "kubernetes_deployment_v1.web"
  variables = { release = 2 }
}

step "import-cluster-role" {
  command   = "import"
  address   = "kubernetes_cluster_role_v1.auditor"
  variables = { release = 2 }
}

step "import-manifest" {
  command   = "import"
  address   = "kubernetes_manifest.widget"
  variables = { release = 2 }
}

step "destroy" {
  command   = "destroy"
  variables = { release = 2 }
}
