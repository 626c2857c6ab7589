provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_limit_range_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    limit {}
  }
}
