provider "google" {
  project = "example"
}

resource "google_container_cluster" "main" {
  name     = "main"
  location = "us-central1-a"

  identity_service_config {}
}
