terraform {
  required_providers {
    linode = { source = "linode/linode" }
  }
}

resource "linode_lke_cluster" "main" {
  label       = "main"
  region      = "us-ord"
  k8s_version = "1.34"

  pool {
    type        = "g6-standard-2"
    count       = 3
    firewall_id = 123
  }
}
