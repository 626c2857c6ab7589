terraform {
  required_providers {
    linode = { source = "linode/linode" }
  }
}

provider "linode" {
  api_version = "v4beta"
}

data "linode_lke_versions" "enterprise" {
  tier = "enterprise"
}

data "linode_lke_version" "newest" {
  tier = "enterprise"
  id   = data.linode_lke_versions.enterprise.versions[0].id
}

resource "linode_lke_cluster" "main" {
  label       = "main"
  region      = "us-ord"
  tier        = "enterprise"
  k8s_version = data.linode_lke_version.newest.id

  external_pool_tags = ["external"]

  control_plane {
    acl {
      enabled = true
      addresses {
        ipv4 = ["192.0.2.0/24"]
      }
    }
  }

  pool {
    type  = "g6-standard-1"
    count = 1
  }
}

resource "linode_lke_node_pool" "workers" {
  cluster_id = linode_lke_cluster.main.id
  type       = "g6-standard-2"
  node_count = 1
  tags       = ["external"]
}
