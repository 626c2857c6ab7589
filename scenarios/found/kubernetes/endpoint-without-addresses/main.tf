provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_endpoint_slice_v1" "main" {
  address_type = "IPv4"

  endpoint {
    addresses = []
  }
  metadata {
    name = "app"
  }
  port {
    app_protocol = "postgresql"
    port         = "5432"
  }
}
