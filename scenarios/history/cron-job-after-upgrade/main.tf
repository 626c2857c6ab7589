provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_cron_job_v1" "backup" {
  metadata {
    name = "backup"
  }

  spec {
    schedule = "0 3 * * *"

    job_template {
      metadata {}

      spec {
        template {
          metadata {}

          spec {
            container {
              name  = "backup"
              image = "example.com/backup:2"
            }
          }
        }
      }
    }
  }
}
