resource "kubernetes_service_account" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
    labels    = local.labels
  }
}

resource "kubernetes_default_service_account" "shop" {
  metadata {
    namespace = local.namespace
    labels    = local.labels
  }
}

resource "kubernetes_role" "reader" {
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

resource "kubernetes_role_binding" "reader" {
  metadata {
    name      = "reader"
    namespace = local.namespace
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = kubernetes_role.reader.metadata[0].name
  }
  subject {
    kind      = "ServiceAccount"
    name      = kubernetes_service_account.web.metadata[0].name
    namespace = local.namespace
  }
}

resource "kubernetes_cluster_role" "auditor" {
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

resource "kubernetes_cluster_role_binding" "auditor" {
  metadata {
    name = "shop:auditor"
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = kubernetes_cluster_role.auditor.metadata[0].name
  }
  subject {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Group"
    name      = "auditors"
  }
}
