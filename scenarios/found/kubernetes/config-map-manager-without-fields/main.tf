provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_config_map_v1" "main" {
  metadata {
    name = "app"
  }
  lifecycle {
    ignore_changes = [data]
  }
}

resource "kubernetes_config_map_v1_data" "main" {
  data = { mode = "fast" }
  metadata {
    name = kubernetes_config_map_v1.main.metadata[0].name
  }
}
