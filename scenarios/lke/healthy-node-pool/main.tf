terraform {
  required_providers {
    linode = { source = "linode/linode" }
  }
}

variable "changed" {
  type    = bool
  default = false
}

variable "k8s_version" {
  default = "1.34"
}

resource "linode_lke_cluster" "main" {
  label              = "main"
  region             = "us-iad-2"
  k8s_version        = var.k8s_version
  external_pool_tags = ["external"]

  control_plane {
    high_availability = var.changed

    acl {
      enabled = true
      addresses {
        ipv4 = [var.changed ? "198.51.100.0/24" : "192.0.2.0/24"]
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
  type       = "g1-gpu-rtx6000-1"
  node_count = var.changed ? 3 : 1
  tags       = ["external"]
  labels     = { role = var.changed ? "training" : "inference" }

  autoscaler {
    min = 1
    max = var.changed ? 5 : 2
  }

  taint {
    key    = "gpu"
    value  = "true"
    effect = var.changed ? "NoExecute" : "NoSchedule"
  }
}

data "linode_lke_cluster" "main" {
  id = linode_lke_node_pool.workers.cluster_id
}

data "linode_lke_node_pool" "workers" {
  cluster_id = linode_lke_cluster.main.id
  id         = linode_lke_node_pool.workers.id
}

data "linode_instances" "workers" {
  filter {
    name   = "id"
    values = data.linode_lke_node_pool.workers.nodes[*].instance_id
  }

  lifecycle {
    postcondition {
      condition     = length(self.instances) == data.linode_lke_node_pool.workers.node_count
      error_message = "Each node has one Linode."
    }
  }
}
