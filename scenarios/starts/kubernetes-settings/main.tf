provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_namespace_v1" "main" {
  metadata {
    name = "app"
  }
}

resource "kubernetes_config_map_v1" "main" {
  metadata {
    name = "app"
  }
  data = { mode = "fast" }
}

resource "kubernetes_secret_v1" "main" {
  metadata {
    name = "app"
  }
  data = { password = "not-a-secret" }
}

data "kubernetes_namespace_v1" "main" {
  metadata {
    name = kubernetes_namespace_v1.main.metadata[0].name
  }
}

data "kubernetes_config_map_v1" "main" {
  metadata {
    name = kubernetes_config_map_v1.main.metadata[0].name
  }
}

data "kubernetes_secret_v1" "main" {
  metadata {
    name = kubernetes_secret_v1.main.metadata[0].name
  }
}

data "kubernetes_all_namespaces" "main" {}

data "kubernetes_nodes" "main" {}

data "kubernetes_server_version" "main" {}
