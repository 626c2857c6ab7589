variable "name" {
  default = "a"
}

provider "google" {
  project = "example"
}

data "google_client_config" "me" {}

resource "google_container_cluster" "main" {
  name               = var.name
  location           = "us-central1-a"
  initial_node_count = 1
}

provider "kubernetes" {
  load_config_file       = false
  host                   = google_container_cluster.main.endpoint
  token                  = data.google_client_config.me.access_token
  cluster_ca_certificate = base64decode(google_container_cluster.main.master_auth[0].cluster_ca_certificate)
}

resource "kubernetes_namespace" "ingress" {
  metadata {
    name = "ingress"
  }
}
