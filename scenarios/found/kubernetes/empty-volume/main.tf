provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_pod_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    volume {}
  }
}
