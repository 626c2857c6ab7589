resource "kubernetes_manifest" "widgets" {
  manifest = {
    apiVersion = "apiextensions.k8s.io/v1"
    kind       = "CustomResourceDefinition"
    metadata   = { name = "widgets.example.com" }
    spec = {
      group = "example.com"
      scope = "Namespaced"
      names = { kind = "Widget", plural = "widgets" }
      versions = [{
        name    = "v1"
        served  = true
        storage = true
        schema = {
          openAPIV3Schema = {
            type = "object"
            properties = {
              spec = { type = "object", properties = { size = { type = "integer" } } }
            }
          }
        }
      }]
    }
  }

  wait {
    condition {
      type   = "Established"
      status = "True"
    }
  }
}

resource "kubernetes_manifest" "widget" {
  manifest = {
    apiVersion = "example.com/v1"
    kind       = "Widget"
    metadata   = { name = "first", namespace = local.namespace }
    spec       = { size = var.release }
  }
  depends_on = [kubernetes_manifest.widgets]
}

resource "kubernetes_manifest" "worker" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "worker", namespace = local.namespace }
    spec = {
      replicas = var.release
      selector = { matchLabels = { app = "worker" } }
      template = {
        metadata = { labels = { app = "worker" } }
        spec     = { containers = [{ name = "worker", image = "shop:1" }] }
      }
    }
  }

  wait {
    rollout = true
  }
}

data "kubernetes_resources" "worker_replica_sets" {
  api_version    = "apps/v1"
  kind           = "ReplicaSet"
  namespace      = local.namespace
  label_selector = "app=worker"
  depends_on     = [kubernetes_manifest.worker]

  lifecycle {
    postcondition {
      condition     = length(self.objects) > 0
      error_message = "The Deployment has no ReplicaSet."
    }
  }
}
