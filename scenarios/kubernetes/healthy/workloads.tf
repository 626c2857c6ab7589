resource "kubernetes_deployment_v1" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
  }
  spec {
    replicas = var.release + 1
    selector {
      match_labels = { app = "web" }
    }
    template {
      metadata {
        labels = { app = "web" }
      }
      spec {
        container {
          name  = "web"
          image = local.image
        }
      }
    }
  }
}

resource "kubernetes_stateful_set_v1" "database" {
  metadata {
    name      = "database"
    namespace = local.namespace
  }
  spec {
    service_name = "database"
    replicas     = var.release
    selector {
      match_labels = { app = "database" }
    }
    template {
      metadata {
        labels = { app = "database" }
      }
      spec {
        container {
          name  = "database"
          image = local.image
        }
      }
    }
  }
}

resource "kubernetes_daemon_set_v1" "agent" {
  metadata {
    name      = "agent"
    namespace = local.namespace
  }
  spec {
    selector {
      match_labels = { app = "agent" }
    }
    template {
      metadata {
        labels = { app = "agent" }
      }
      spec {
        container {
          name  = "agent"
          image = local.image
        }
      }
    }
  }
}

resource "kubernetes_replication_controller_v1" "cache" {
  metadata {
    name      = "cache"
    namespace = local.namespace
    labels    = { app = "cache" }
  }
  spec {
    replicas = var.release
    selector = { app = "cache" }
    template {
      metadata {
        labels = { app = "cache" }
      }
      spec {
        container {
          name  = "cache"
          image = local.image
        }
      }
    }
  }
}

resource "kubernetes_pod_v1" "console" {
  metadata {
    name      = "console"
    namespace = local.namespace
    labels    = local.labels
  }
  spec {
    container {
      name  = "console"
      image = "shop:1"
    }
  }
}

resource "kubernetes_job_v1" "migrate" {
  metadata {
    name      = "migrate"
    namespace = local.namespace
  }
  spec {
    template {
      metadata {
        labels = { app = "migrate" }
      }
      spec {
        restart_policy = "Never"
        container {
          name  = "migrate"
          image = local.image
        }
      }
    }
  }
  wait_for_completion = true
}

resource "kubernetes_cron_job_v1" "report" {
  metadata {
    name      = "report"
    namespace = local.namespace
  }
  spec {
    schedule = "0 ${var.release} * * *"
    job_template {
      metadata {}
      spec {
        template {
          metadata {
            labels = { app = "report" }
          }
          spec {
            restart_policy = "Never"
            container {
              name  = "report"
              image = local.image
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
  }
  spec {
    max_replicas = 5 * var.release
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = kubernetes_deployment_v1.web.metadata[0].name
    }
  }
}

resource "kubernetes_pod_disruption_budget_v1" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
    labels    = local.labels
  }
  spec {
    max_unavailable = 1
    selector {
      match_labels = { app = "web" }
    }
  }
}

resource "kubernetes_priority_class_v1" "urgent" {
  metadata {
    name   = "urgent"
    labels = local.labels
  }
  value = 100
}

resource "kubernetes_runtime_class_v1" "isolated" {
  metadata {
    name = "isolated"
  }
  handler = "isolated"
}
