terraform {
  required_providers {
    linode = { source = "linode/linode" }
  }
}

resource "linode_lke_cluster" "main" {
  label       = "main"
  region      = "us-mia"
  k8s_version = "1.32"

  control_plane {
    high_availability = false
  }

  pool {
    type  = "g6-standard-2"
    count = 1
  }
}
