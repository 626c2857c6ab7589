provider "kubernetes" { config_path = "~/.kube/config" }

resource "kubernetes_manifest" "m" {
  manifest = {
    apiVersion = "v1"
    kind       = "Namespace"
    metadata   = { name = "m" }
  }
  wait {
    condition {
      type   = "Ready"
      status = "True"
    }
  }
  timeouts { create = "5s" }
}
