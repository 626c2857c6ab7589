provider "google" {
  project = "example-project"
}

resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
}

resource "google_container_node_pool" "batch" {
  name       = "batch"
  cluster    = google_container_cluster.main.id
  node_count = 1

  node_config {
    labels = { role = "batch-jobs" }
  }
}
