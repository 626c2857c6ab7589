provider "google" {
  project = "example-project"
}

variable "owner" {
  default = "payments"
}

resource "google_container_cluster" "main" {
  name               = "main"
  location           = "us-central1-a"
  initial_node_count = 1

  node_config {
    resource_labels = { owner = var.owner }
  }
}
