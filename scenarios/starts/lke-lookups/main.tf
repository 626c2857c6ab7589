terraform {
  required_providers {
    linode = { source = "linode/linode" }
  }
}

resource "linode_lke_cluster" "main" {
  label              = "main"
  region             = "us-ord"
  k8s_version        = "1.34"
  external_pool_tags = ["external"]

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

data "linode_lke_cluster" "main" {
  id = linode_lke_node_pool.workers.cluster_id
}

data "linode_lke_clusters" "main" {
  filter {
    name   = "label"
    values = [data.linode_lke_cluster.main.label]
  }
}

data "linode_lke_node_pool" "workers" {
  cluster_id = linode_lke_cluster.main.id
  id         = linode_lke_node_pool.workers.id
}

data "linode_instances" "workers" {
  filter {
    name   = "id"
    values = linode_lke_node_pool.workers.nodes[*].instance_id
  }
}

data "linode_lke_types" "all" {}

data "linode_lke_versions" "all" {}

data "linode_lke_version" "main" {
  id = "1.34"
}
