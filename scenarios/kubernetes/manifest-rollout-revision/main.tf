provider "kubernetes" { config_path = "~/.kube/config" }

variable "image" {}

resource "kubernetes_manifest" "app" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "app", namespace = "default" }
    spec = {
      selector = { matchLabels = { app = "app" } }
      template = {
        metadata = { labels = { app = "app" } }
        spec     = { containers = [{ name = "app", image = var.image }] }
      }
    }
  }
  wait { rollout = true }
}
