terraform {
  required_providers {
    ionoscloud = { source = "ionos-cloud/ionoscloud" }
  }
}

variable "changed" {
  default = false
}

resource "ionoscloud_datacenter" "main" {
  name        = "main"
  location    = "de/txl"
  description = var.changed ? "In production" : "On trial"
}

resource "ionoscloud_lan" "private" {
  datacenter_id = ionoscloud_datacenter.main.id
  name          = var.changed ? "storage" : "private"
  public        = false

  ipv6_cidr_block = "AUTO"
}

resource "ionoscloud_k8s_cluster" "main" {
  name                  = "main"
  k8s_version           = var.changed ? "1.33.3" : "1.32.7"
  api_subnet_allow_list = [var.changed ? "198.51.100.0/24" : "192.0.2.0/24"]

  maintenance_window {
    day_of_the_week = var.changed ? "Saturday" : "Monday"
    time            = "09:30:00Z"
  }

  s3_buckets {
    name = "audit-logs"
  }
}

resource "ionoscloud_k8s_node_pool" "workers" {
  name              = "workers"
  datacenter_id     = ionoscloud_datacenter.main.id
  k8s_cluster_id    = ionoscloud_k8s_cluster.main.id
  k8s_version       = ionoscloud_k8s_cluster.main.k8s_version
  cpu_family        = "INTEL_SKYLAKE"
  availability_zone = "AUTO"
  storage_type      = "SSD"
  storage_size      = 40
  cores_count       = 2
  ram_size          = 4096
  node_count        = var.changed ? 2 : 1
  public_ips        = ["203.0.113.1", "203.0.113.2", "203.0.113.3", "203.0.113.4"]
  labels            = var.changed ? { tier = "back" } : { role = "web" }
  annotations       = { owner = var.changed ? "platform" : "web" }

  auto_scaling {
    min_node_count = 1
    max_node_count = var.changed ? 3 : 2
  }

  maintenance_window {
    day_of_the_week = "Sunday"
    time            = var.changed ? "04:00:00Z" : "02:00:00Z"
  }

  lans {
    id   = ionoscloud_lan.private.id
    dhcp = true

    routes {
      network    = var.changed ? "10.1.0.0/24" : "10.0.0.0/24"
      gateway_ip = "10.0.0.1"
    }
  }
}

data "ionoscloud_datacenter" "main" {
  name     = ionoscloud_datacenter.main.name
  location = ionoscloud_datacenter.main.location
}

data "ionoscloud_lan" "private" {
  datacenter_id = ionoscloud_datacenter.main.id
  name          = ionoscloud_lan.private.name
}

data "ionoscloud_k8s_node_pool" "workers" {
  k8s_cluster_id = ionoscloud_k8s_cluster.main.id
  name           = ionoscloud_k8s_node_pool.workers.name
}

data "ionoscloud_k8s_cluster" "main" {
  name       = ionoscloud_k8s_cluster.main.name
  depends_on = [ionoscloud_k8s_node_pool.workers]
}

data "ionoscloud_k8s_clusters" "main" {
  depends_on = [ionoscloud_k8s_node_pool.workers]

  filter {
    name  = "name"
    value = "main"
  }
}

data "ionoscloud_k8s_node_pool_nodes" "workers" {
  k8s_cluster_id = ionoscloud_k8s_cluster.main.id
  node_pool_id   = ionoscloud_k8s_node_pool.workers.id
}
