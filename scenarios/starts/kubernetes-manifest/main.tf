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

data "kubernetes_resource" "main" {
  api_version = "v1"
  kind        = "Namespace"
  metadata {
    name = "default"
  }
}

data "kubernetes_resources" "main" {
  api_version = "v1"
  kind        = "Namespace"
}
