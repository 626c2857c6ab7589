resource "kubernetes_deployment" "web" {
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

resource "kubernetes_stateful_set" "database" {
  metadata {
    name      = "database"
    namespace = local.namespace
  }
  spec {
    service_name = "database"
    replicas     = var.release
    update_strategy {
      type = "RollingUpdate"
      rolling_update {
        partition = 0
      }
    }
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

resource "kubernetes_daemonset" "agent" {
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

resource "kubernetes_replication_controller" "cache" {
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

resource "kubernetes_pod" "console" {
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

resource "kubernetes_job" "migrate" {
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
          image = "shop:1"
        }
      }
    }
  }
  wait_for_completion = true
}

resource "kubernetes_cron_job" "report" {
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
