terraform {
  required_providers {
    linode = { source = "linode/linode" }
  }
}

resource "terraform_data" "tier" {
  input = "standard"
}

resource "linode_lke_cluster" "main" {
  label       = "main"
  region      = "us-east"
  k8s_version = "1.34"
  tier        = terraform_data.tier.output

  pool {
    type  = "g6-standard-1"
    count = 1
  }
}
