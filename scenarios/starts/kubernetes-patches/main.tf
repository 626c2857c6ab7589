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

resource "kubernetes_secret_v1" "main" {
  metadata {
    name = "app"
  }
  lifecycle {
    ignore_changes = [data]
  }
}

resource "kubernetes_deployment_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    selector {
      match_labels = { app = "app" }
    }
    template {
      metadata {
        labels = { app = "app" }
      }
      spec {
        container {
          name  = "app"
          image = "nginx:1.27"
        }
      }
    }
  }
  lifecycle {
    ignore_changes = [spec]
  }
}

data "kubernetes_nodes" "main" {}

resource "kubernetes_labels" "main" {
  api_version = "v1"
  kind        = "Namespace"
  labels      = { team = "web" }
  metadata {
    name = "default"
  }
}

resource "kubernetes_annotations" "main" {
  api_version = "v1"
  kind        = "Namespace"
  annotations = { owner = "web" }
  metadata {
    name = "kube-public"
  }
}

resource "kubernetes_config_map_v1_data" "main" {
  data = { mode = "fast" }
  metadata {
    name = kubernetes_config_map_v1.main.metadata[0].name
  }
}

resource "kubernetes_secret_v1_data" "main" {
  data = { password = "not-a-secret" }
  metadata {
    name = kubernetes_secret_v1.main.metadata[0].name
  }
}

resource "kubernetes_env" "main" {
  api_version = "apps/v1"
  kind        = "Deployment"
  container   = "app"
  metadata {
    name = kubernetes_deployment_v1.main.metadata[0].name
  }
  env {
    name  = "MODE"
    value = "fast"
  }
}

resource "kubernetes_node_taint" "main" {
  metadata {
    name = data.kubernetes_nodes.main.nodes[0].metadata[0].name
  }
  taint {
    key    = "dedicated"
    value  = "web"
    effect = "NoSchedule"
  }
}
