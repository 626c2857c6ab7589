variable "changed" {
  type    = bool
  default = false
}

provider "google" {
  project = "example-project"
}

data "google_client_config" "current" {}

data "google_container_engine_versions" "offered" {
  location = "us-central1"
}

locals {
  version = data.google_container_engine_versions.offered.release_channel_default_version[var.changed ? "REGULAR" : "STABLE"]
}

resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1"
  description              = "Has most of the optional blocks"
  node_locations           = ["us-central1-a", "us-central1-b"]
  min_master_version       = local.version
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false

  enable_legacy_abac          = var.changed
  enable_shielded_nodes       = !var.changed
  enable_intranode_visibility = var.changed
  enable_l4_ilb_subsetting    = var.changed
  resource_labels             = { stage = var.changed ? "two" : "one" }

  ip_allocation_policy {
    cluster_ipv4_cidr_block  = "/16"
    services_ipv4_cidr_block = "10.100.0.0/22"

    dynamic "additional_pod_ranges_config" {
      for_each = var.changed ? [1] : []
      content {
        pod_range_names = ["more-pods"]
      }
    }
  }

  private_cluster_config {
    enable_private_nodes   = true
    master_ipv4_cidr_block = "172.16.0.0/28"

    master_global_access_config {
      enabled = var.changed
    }
  }

  master_authorized_networks_config {
    cidr_blocks {
      cidr_block   = var.changed ? "198.51.100.0/24" : "192.0.2.0/24"
      display_name = "office"
    }
  }

  master_auth {
    client_certificate_config {
      issue_client_certificate = true
    }
  }

  addons_config {
    http_load_balancing {
      disabled = var.changed
    }
    network_policy_config {
      disabled = false
    }
    gce_persistent_disk_csi_driver_config {
      enabled = var.changed
    }
  }

  network_policy {
    enabled  = var.changed
    provider = var.changed ? "CALICO" : null
  }

  cluster_autoscaling {
    enabled             = true
    autoscaling_profile = var.changed ? "OPTIMIZE_UTILIZATION" : "BALANCED"

    resource_limits {
      resource_type = "cpu"
      maximum       = var.changed ? 64 : 32
    }
    resource_limits {
      resource_type = "memory"
      maximum       = 256
    }
  }

  maintenance_policy {
    daily_maintenance_window {
      start_time = var.changed ? "04:00" : "03:00"
    }
  }

  release_channel {
    channel = var.changed ? "REGULAR" : "STABLE"
  }

  logging_config {
    enable_components = var.changed ? ["SYSTEM_COMPONENTS"] : ["SYSTEM_COMPONENTS", "WORKLOADS"]
  }

  monitoring_config {
    enable_components = ["SYSTEM_COMPONENTS"]

    managed_prometheus {
      enabled = !var.changed
    }
  }

  database_encryption {
    state    = var.changed ? "ENCRYPTED" : "DECRYPTED"
    key_name = var.changed ? "projects/example-project/locations/us-central1/keyRings/gke/cryptoKeys/etcd" : null
  }

  notification_config {
    pubsub {
      enabled = var.changed
      topic   = var.changed ? "projects/example-project/topics/gke" : null
    }
  }

  workload_identity_config {
    workload_pool = "example-project.svc.id.goog"
  }

  binary_authorization {
    evaluation_mode = var.changed ? "PROJECT_SINGLETON_POLICY_ENFORCE" : "DISABLED"
  }

  vertical_pod_autoscaling {
    enabled = var.changed
  }

  cost_management_config {
    enabled = !var.changed
  }

  default_snat_status {
    disabled = var.changed
  }

  gateway_api_config {
    channel = var.changed ? "CHANNEL_STANDARD" : "CHANNEL_DISABLED"
  }

  security_posture_config {
    mode               = var.changed ? "DISABLED" : "BASIC"
    vulnerability_mode = "VULNERABILITY_DISABLED"
  }

  node_pool_defaults {
    node_config_defaults {
      logging_variant                        = var.changed ? "MAX_THROUGHPUT" : "DEFAULT"
      insecure_kubelet_readonly_port_enabled = var.changed ? "FALSE" : "TRUE"
    }
  }

  dynamic "fleet" {
    for_each = var.changed ? [] : [1]
    content {
      project = "example-project"
    }
  }

  dynamic "resource_usage_export_config" {
    for_each = var.changed ? [] : [1]
    content {
      bigquery_destination {
        dataset_id = "usage"
      }
    }
  }
}

resource "google_container_node_pool" "workers" {
  name           = "workers"
  cluster        = google_container_cluster.main.id
  node_locations = var.changed ? ["us-central1-a", "us-central1-f"] : ["us-central1-a"]
  node_count     = var.changed ? 3 : 1
  version        = local.version

  dynamic "autoscaling" {
    for_each = var.changed ? [1] : []
    content {
      min_node_count = 0
      max_node_count = 5
    }
  }

  management {
    auto_repair  = !var.changed
    auto_upgrade = true
  }

  upgrade_settings {
    max_surge       = var.changed ? 0 : 2
    max_unavailable = 1
  }

  node_config {
    machine_type    = var.changed ? "e2-standard-8" : "e2-standard-4"
    disk_size_gb    = var.changed ? 80 : 50
    image_type      = var.changed ? "UBUNTU_CONTAINERD" : "COS_CONTAINERD"
    spot            = true
    oauth_scopes    = ["https://www.googleapis.com/auth/cloud-platform"]
    labels          = { role = var.changed ? "batch" : "web", empty = "" }
    resource_labels = { team = var.changed ? "data" : "web" }
    tags            = var.changed ? [] : ["web"]

    taint {
      key    = "dedicated"
      value  = var.changed ? "batch" : "web"
      effect = "NO_SCHEDULE"
    }

    workload_metadata_config {
      mode = var.changed ? "GCE_METADATA" : "GKE_METADATA"
    }

    kubelet_config {
      cpu_manager_policy = var.changed ? "static" : "none"
      cpu_cfs_quota      = var.changed
    }

    linux_node_config {
      sysctls = { "net.core.somaxconn" = var.changed ? "2048" : "1024" }
    }

    shielded_instance_config {
      enable_secure_boot = true
    }
  }
}

data "google_container_cluster" "main" {
  name     = google_container_cluster.main.name
  location = google_container_cluster.main.location
}
