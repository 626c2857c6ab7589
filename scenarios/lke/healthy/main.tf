terraform {
  required_providers {
    linode = { source = "linode/linode" }
  }
}

variable "changed" {
  type    = bool
  default = false
}

variable "second_pool" {
  type    = bool
  default = false
}

provider "linode" {
  token = "not-a-real-token"
}

data "linode_region" "newark" {
  id = "us-east"
}

data "linode_instance_type" "small" {
  id = "g6-standard-1"
}

resource "linode_lke_cluster" "main" {
  label       = var.changed ? "renamed" : "main"
  region      = data.linode_region.newark.id
  k8s_version = "1.20"
  tags        = var.changed ? ["web", "batch"] : ["web"]

  pool {
    type  = data.linode_instance_type.small.id
    count = var.changed ? 3 : 1
  }

  dynamic "pool" {
    for_each = var.second_pool ? [1] : []
    content {
      type  = "g6-dedicated-2"
      count = 1
    }
  }
}
