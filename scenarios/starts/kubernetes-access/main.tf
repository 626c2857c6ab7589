provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_service_account_v1" "main" {
  metadata {
    name = "app"
  }
}

resource "kubernetes_default_service_account_v1" "main" {
  metadata {
    namespace = "default"
  }
}

resource "kubernetes_role_v1" "main" {
  metadata {
    name = "app"
  }
  rule {
    api_groups = ["apps"]
    resources  = ["deployments"]
    verbs      = ["get"]
  }
}

resource "kubernetes_role_binding_v1" "main" {
  metadata {
    name = "app"
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = "app"
  }
  subject {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Group"
    name      = "auditors"
  }
}

resource "kubernetes_cluster_role_v1" "main" {
  metadata {
    name = "app"
  }
  rule {
    api_groups = ["apps"]
    resources  = ["deployments"]
    verbs      = ["get"]
  }
}

resource "kubernetes_cluster_role_binding_v1" "main" {
  metadata {
    name = "app"
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "app"
  }
  subject {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Group"
    name      = "auditors"
  }
}

resource "kubernetes_token_request_v1" "main" {
  metadata {
    name = kubernetes_service_account_v1.main.metadata[0].name
  }
  spec {
    audiences = ["app"]
  }
}

resource "kubernetes_certificate_signing_request_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    signer_name = "kubernetes.io/kube-apiserver-client"
    usages      = ["client auth"]
    request     = file("operator.csr")
  }
}

data "kubernetes_service_account_v1" "main" {
  metadata {
    name = kubernetes_service_account_v1.main.metadata[0].name
  }
}
