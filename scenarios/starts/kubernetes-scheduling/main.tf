provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_horizontal_pod_autoscaler_v1" "main" {
  metadata {
    name = "old"
  }
  spec {
    max_replicas = 5
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "app"
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "main" {
  metadata {
    name = "app"
  }
  spec {
    max_replicas = 5
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "app"
    }
  }
}

resource "kubernetes_pod_disruption_budget_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    max_unavailable = 1
    selector {
      match_labels = { app = "app" }
    }
  }
}

resource "kubernetes_priority_class_v1" "main" {
  metadata {
    name = "app"
  }
  value = 100
}

resource "kubernetes_runtime_class_v1" "main" {
  metadata {
    name = "app"
  }
  handler = "isolated"
}

resource "kubernetes_resource_quota_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    hard = { pods = 10 }
  }
}

resource "kubernetes_limit_range_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    limit {
      type = "PersistentVolumeClaim"
      max  = { storage = "10Gi" }
    }
  }
}
