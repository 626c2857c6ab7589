provider "kubernetes" { config_path = "~/.kube/config" }

resource "kubernetes_deployment" "app" {
  metadata { name = "app" }
  wait_for_rollout = false
  spec {
    selector { match_labels = { app = "app" } }
    template {
      metadata { labels = { app = "app" } }
      spec {
        container {
          name  = "app"
          image = "nginx:1.27"
          env {
            name = ""
          }
        }
      }
    }
  }
}
