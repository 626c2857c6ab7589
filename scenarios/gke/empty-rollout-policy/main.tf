variable "blue_green" {
  type    = bool
  default = false
}

provider "google" {
  project = "example-project"
}

resource "google_container_cluster" "main" {
  name               = "main"
  location           = "us-central1-a"
  initial_node_count = 1
}

resource "google_container_node_pool" "workers" {
  name    = "workers"
  cluster = google_container_cluster.main.id

  dynamic "upgrade_settings" {
    for_each = var.blue_green ? [1] : []
    content {
      strategy = "BLUE_GREEN"

      blue_green_settings {
        node_pool_soak_duration = "60s"
        standard_rollout_policy {}
      }
    }
  }
}
