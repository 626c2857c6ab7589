provider "google" {
  project = "shop-prod"
  region  = "europe-west4"
}

data "google_compute_zones" "all" {}

resource "google_compute_network" "main" {
  name                    = "shop"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "nodes" {
  name          = "nodes"
  network       = google_compute_network.main.id
  ip_cidr_range = "10.20.0.0/20"

  secondary_ip_range {
    range_name    = "pods"
    ip_cidr_range = "10.64.0.0/14"
  }
}

resource "google_service_account" "nodes" {
  account_id = "shop-nodes"
}

resource "google_container_cluster" "main" {
  name                     = "shop"
  location                 = data.google_compute_zones.all.names[0]
  network                  = google_compute_network.main.id
  subnetwork               = google_compute_subnetwork.nodes.id
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false

  ip_allocation_policy {
    cluster_secondary_range_name = "pods"
  }
}

resource "google_container_node_pool" "main" {
  name       = "main"
  cluster    = google_container_cluster.main.id
  node_count = 2

  node_config {
    service_account = google_service_account.nodes.email
  }
}

data "google_client_config" "own" {}

provider "kubernetes" {
  host                   = "https://${google_container_cluster.main.endpoint}"
  cluster_ca_certificate = base64decode(google_container_cluster.main.master_auth[0].cluster_ca_certificate)
  token                  = data.google_client_config.own.access_token
}

resource "kubernetes_annotations" "default_class" {
  api_version = "storage.k8s.io/v1"
  kind        = "StorageClass"
  annotations = { "example.com/backup" = "daily" }
  depends_on  = [google_container_node_pool.main]

  metadata {
    name = "standard-rwo"
  }
}

resource "kubernetes_deployment_v1" "shop" {
  depends_on = [google_container_node_pool.main]

  metadata {
    name = "shop"
  }

  spec {
    selector {
      match_labels = { app = "shop" }
    }

    template {
      metadata {
        labels = { app = "shop" }
      }

      spec {
        container {
          name  = "shop"
          image = "shop:1"
        }
      }
    }
  }
}
