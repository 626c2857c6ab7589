provider "google" {
  project = "example"
}

resource "google_container_cluster" "main" {
  name                = "main"
  location            = "us-central1-a"
  initial_node_count  = 1
  deletion_protection = false
}

data "google_container_cluster" "main" {
  name     = google_container_cluster.main.name
  location = google_container_cluster.main.location
}

data "google_container_engine_versions" "main" {
  location = "us-central1-a"
}

data "google_client_config" "main" {}
