terraform {
  required_providers {
    linode = { source = "linode/linode" }
  }
}

variable "changed" {
  type    = bool
  default = false
}

provider "linode" {
  api_version = "v4beta"
}

resource "linode_lke_cluster" "main" {
  label              = "main"
  region             = "fr-par-2"
  tier               = "enterprise"
  k8s_version        = "v1.33.6+lke7"
  stack_type         = "ipv4-ipv6"
  external_pool_tags = ["external"]

  control_plane {
    audit_logs_enabled = var.changed
  }

  pool {
    type  = "g6-dedicated-2"
    count = var.changed ? 2 : 1
  }
}

resource "linode_lke_node_pool" "workers" {
  cluster_id      = linode_lke_cluster.main.id
  type            = "g6-standard-2"
  node_count      = 2
  tags            = ["external"]
  firewall_id     = var.changed ? 456 : 123
  k8s_version     = linode_lke_cluster.main.k8s_version
  update_strategy = var.changed ? "rolling_update" : "on_recycle"
}

data "linode_lke_clusters" "enterprise" {
  depends_on = [linode_lke_node_pool.workers]

  filter {
    name   = "tier"
    values = ["enterprise"]
  }
}
