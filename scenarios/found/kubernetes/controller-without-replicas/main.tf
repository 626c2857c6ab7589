provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_replication_controller_v1" "main" {
  metadata {
    name   = "app"
    labels = { app = "app" }
  }
  spec {
    selector = { app = "app" }
    template {
      metadata {
        labels = { app = "app" }
      }
      spec {
        container {
          name  = "app"
          image = "nginx:1.27"
        }
      }
    }
  }
}
