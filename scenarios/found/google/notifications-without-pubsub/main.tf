provider "google" {
  project = "example"
}

resource "google_container_cluster" "main" {
  name                = "main"
  location            = "us-central1-a"
  initial_node_count  = 1
  deletion_protection = false
}
