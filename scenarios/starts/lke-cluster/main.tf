terraform {
  required_providers {
    linode = { source = "linode/linode" }
  }
}

provider "linode" {
  token = "not-a-real-token"
}

data "linode_region" "main" {
  id = "us-east"
}

data "linode_instance_type" "main" {
  id = "g6-standard-1"
}

resource "linode_lke_cluster" "main" {
  label       = "main"
  region      = data.linode_region.main.id
  k8s_version = "1.20"
  pool {
    type  = data.linode_instance_type.main.id
    count = 1
  }
}
