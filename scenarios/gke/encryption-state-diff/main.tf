provider "google" {
  project = "example-project"
}

resource "google_container_cluster" "main" {
  name               = "main"
  location           = "us-central1-a"
  min_master_version = "1.35"
  initial_node_count = 1

  database_encryption {
    state    = "ENCRYPTED"
    key_name = "projects/example-project/locations/us-central1/keyRings/gke/cryptoKeys/etcd"
  }
}
