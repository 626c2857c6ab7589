provider "google" {
  project = "example"
}

resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

resource "google_container_node_pool" "workers" {
  name       = "workers"
  location   = "us-central1-a"
  cluster    = google_container_cluster.main.name
  node_count = 1

  node_drain_config {}
}
