resource "kubernetes_service_account_v1" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
    labels    = local.labels
  }
}

resource "kubernetes_default_service_account_v1" "shop" {
  metadata {
    namespace = local.namespace
    labels    = local.labels
  }
}

resource "kubernetes_role_v1" "reader" {
  metadata {
    name      = "reader"
    namespace = local.namespace
    labels    = local.labels
  }
  rule {
    api_groups = [""]
    resources  = ["configmaps"]
    verbs      = ["get"]
  }
}

resource "kubernetes_role_binding_v1" "reader" {
  metadata {
    name      = "reader"
    namespace = local.namespace
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = kubernetes_role_v1.reader.metadata[0].name
  }
  subject {
    kind      = "ServiceAccount"
    name      = kubernetes_service_account_v1.web.metadata[0].name
    namespace = local.namespace
  }
}

resource "kubernetes_cluster_role_v1" "auditor" {
  metadata {
    name   = "shop:auditor"
    labels = local.labels
  }
  rule {
    api_groups = [""]
    resources  = ["namespaces"]
    verbs      = ["list"]
  }
}

resource "kubernetes_cluster_role_binding_v1" "auditor" {
  metadata {
    name = "shop:auditor"
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = kubernetes_cluster_role_v1.auditor.metadata[0].name
  }
  subject {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Group"
    name      = "auditors"
  }
}

resource "kubernetes_secret_v1" "token" {
  metadata {
    name        = "token"
    namespace   = local.namespace
    annotations = { "kubernetes.io/service-account.name" = kubernetes_service_account_v1.web.metadata[0].name }
  }
  type = "kubernetes.io/service-account-token"
}

resource "kubernetes_token_request_v1" "web" {
  metadata {
    name      = kubernetes_service_account_v1.web.metadata[0].name
    namespace = local.namespace
  }
  spec {
    audiences = ["shop"]
  }
}

resource "kubernetes_certificate_signing_request_v1" "operator" {
  metadata {
    name = "operator"
  }
  spec {
    signer_name = "kubernetes.io/kube-apiserver-client"
    usages      = ["client auth"]
    request     = file("${path.module}/operator.csr")
  }
}

resource "kubernetes_validating_webhook_configuration_v1" "policy" {
  metadata {
    name   = "policy"
    labels = local.labels
  }
  webhook {
    name                      = "policy.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      service {
        name      = "policy"
        namespace = local.namespace
      }
    }
    rule {
      api_groups   = ["apps"]
      api_versions = ["v1"]
      operations   = ["CREATE", "UPDATE"]
      resources    = ["deployments"]
    }
  }
}

resource "kubernetes_mutating_webhook_configuration_v1" "policy" {
  metadata {
    name   = "policy"
    labels = local.labels
  }
  webhook {
    name                      = "policy.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      service {
        name      = "policy"
        namespace = local.namespace
      }
    }
    rule {
      api_groups   = ["apps"]
      api_versions = ["v1"]
      operations   = ["CREATE", "UPDATE"]
      resources    = ["deployments"]
    }
  }
}
