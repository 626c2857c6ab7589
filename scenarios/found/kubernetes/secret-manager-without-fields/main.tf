provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_secret_v1" "main" {
  metadata {
    name = "app"
  }
  lifecycle {
    ignore_changes = [data]
  }
}

resource "kubernetes_secret_v1_data" "main" {
  data = { password = "not-a-secret" }
  metadata {
    name = kubernetes_secret_v1.main.metadata[0].name
  }
}
