variable "manifests" {
  default = 1
}

provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_manifest" "settings" {
  count = var.manifests

  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "settings-${count.index}", namespace = "default" }
    data       = { colour = "blue" }
  }
}
