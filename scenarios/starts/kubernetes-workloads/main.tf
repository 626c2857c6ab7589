provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_pod_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    container {
      name  = "app"
      image = "nginx:1.27"
    }
  }
}

resource "kubernetes_stateful_set_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    service_name = "app"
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
}

resource "kubernetes_daemon_set_v1" "main" {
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
}

resource "kubernetes_replication_controller_v1" "main" {
  metadata {
    name   = "app"
    labels = { app = "app" }
  }
  spec {
    selector = { app = "app" }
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
}

resource "kubernetes_job_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    template {
      metadata {
        labels = { app = "app" }
      }
      spec {
        restart_policy = "Never"
        container {
          name  = "app"
          image = "nginx:1.27"
        }
      }
    }
  }
}

resource "kubernetes_cron_job_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    schedule = "0 1 * * *"
    job_template {
      metadata {
      }
      spec {
        template {
          metadata {
            labels = { app = "app" }
          }
          spec {
            restart_policy = "Never"
            container {
              name  = "app"
              image = "nginx:1.27"
            }
          }
        }
      }
    }
  }
}

data "kubernetes_pod_v1" "main" {
  metadata {
    name = kubernetes_pod_v1.main.metadata[0].name
  }
}
