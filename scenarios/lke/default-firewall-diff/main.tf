terraform {
  required_providers {
    linode = { source = "linode/linode" }
  }
}

provider "linode" {
  api_version = "v4beta"
}

resource "linode_lke_cluster" "main" {
  label       = "main"
  region      = "us-ord"
  tier        = "enterprise"
  k8s_version = "v1.33.6+lke7"

  pool {
    type  = "g6-standard-2"
    count = 1
  }
}
