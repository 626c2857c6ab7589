resource "kubernetes_config_map" "settings" {
  metadata {
    name = "settings"
  }

  data = { colour = "blue" }
}
