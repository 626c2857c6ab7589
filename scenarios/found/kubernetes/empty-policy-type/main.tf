provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_network_policy_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    policy_types = [""]
    pod_selector {}
  }
}
