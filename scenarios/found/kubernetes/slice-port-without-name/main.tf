provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_endpoint_slice_v1" "main" {
  metadata {
    name = "app"
  }
  address_type = "IPv4"
  endpoint {
    addresses = ["192.0.2.1"]
  }
  port {
    name         = "sql"
    port         = 5432
    app_protocol = "postgresql"
  }
}

data "kubernetes_endpoint_slice_v1" "main" {
  metadata {
    name = kubernetes_endpoint_slice_v1.main.metadata[0].name
  }
}
