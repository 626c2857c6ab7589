variable "changed" {
  type    = bool
  default = false
}

provider "google" {
  project = "example-project"
}

data "google_container_engine_versions" "offered" {
  location = "us-central1-a"
}

resource "google_container_cluster" "main" {
  name               = "main"
  location           = "us-central1-a"
  node_locations     = var.changed ? ["us-central1-b"] : []
  min_master_version = var.changed ? "1.18" : "1.17"
  node_version       = var.changed ? "1.18.0-gke.100" : null
  initial_node_count = 1

  enable_binary_authorization = var.changed
  enable_legacy_abac          = var.changed
  enable_shielded_nodes       = var.changed
  logging_service             = var.changed ? "none" : "logging.googleapis.com/kubernetes"
  monitoring_service          = var.changed ? "none" : "monitoring.googleapis.com/kubernetes"
  resource_labels             = { stage = var.changed ? "two" : "one" }

  ip_allocation_policy {}

  private_cluster_config {
    enable_private_nodes    = true
    enable_private_endpoint = false
    master_ipv4_cidr_block  = "172.16.0.0/28"
  }

  master_auth {
    username = "admin"
    password = var.changed ? "not-a-real-password-2" : "not-a-real-password-1"

    client_certificate_config {
      issue_client_certificate = false
    }
  }

  dynamic "master_authorized_networks_config" {
    for_each = var.changed ? [] : [1]
    content {
      cidr_blocks {
        cidr_block = "192.0.2.0/24"
      }
    }
  }

  dynamic "workload_identity_config" {
    for_each = var.changed ? [] : [1]
    content {
      identity_namespace = "example-project.svc.id.goog"
    }
  }

  addons_config {
    horizontal_pod_autoscaling {
      disabled = var.changed
    }
  }

  maintenance_policy {
    recurring_window {
      start_time = "2021-01-01T00:00:00Z"
      end_time   = "2021-01-01T08:00:00Z"
      recurrence = var.changed ? "FREQ=WEEKLY;BYDAY=SA,SU" : "FREQ=DAILY"
    }
  }
}

resource "google_container_node_pool" "workers" {
  name       = "workers"
  location   = google_container_cluster.main.location
  cluster    = google_container_cluster.main.name
  node_count = var.changed ? 3 : 1

  autoscaling {
    min_node_count = 1
    max_node_count = var.changed ? 5 : 3
  }

  management {
    auto_repair  = !var.changed
    auto_upgrade = true
  }

  upgrade_settings {
    max_surge       = var.changed ? 2 : 1
    max_unavailable = 0
  }

  node_config {
    machine_type = "n1-standard-2"
    image_type   = var.changed ? "UBUNTU" : "COS"
    preemptible  = true
    labels       = { role = "web" }
    tags         = ["web"]
  }
}

data "google_container_cluster" "main" {
  name     = google_container_cluster.main.name
  location = google_container_cluster.main.location
}
