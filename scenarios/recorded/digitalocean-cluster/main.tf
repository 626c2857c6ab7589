terraform {
  required_providers {
    digitalocean = { source = "digitalocean/digitalocean" }
  }
}

resource "digitalocean_kubernetes_cluster" "main" {
  name    = "main"
  region  = "ams3"
  version = "1.31.1-do.4"

  node_pool {
    name       = "workers"
    size       = "s-2vcpu-2gb"
    node_count = 1
  }
}
