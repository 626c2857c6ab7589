provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_manifest" "main" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "app", namespace = "default" }
    data       = { mode = "fast" }
  }
}
