provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_resource_quota_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    scope_selector {}
  }
}
