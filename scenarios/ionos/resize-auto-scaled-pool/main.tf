terraform {
  required_providers {
    ionoscloud = { source = "ionos-cloud/ionoscloud" }
  }
}

variable "node_count" {
  default = 1
}

variable "clusters" {
  default = {
    staging    = { k8s_version = "1.21.4", maintenance_day = "Monday" }
    production = { k8s_version = "1.21.4", maintenance_day = "Thursday" }
  }
}

resource "ionoscloud_datacenter" "main" {
  name     = "main"
  location = "de/txl"
}

resource "ionoscloud_k8s_cluster" "main" {
  for_each    = var.clusters
  name        = each.key
  k8s_version = each.value.k8s_version

  maintenance_window {
    day_of_the_week = each.value.maintenance_day
    time            = "09:30:00Z"
  }
}

resource "ionoscloud_k8s_node_pool" "workers" {
  for_each          = var.clusters
  name              = "${each.key}-workers"
  k8s_version       = each.value.k8s_version
  datacenter_id     = ionoscloud_datacenter.main.id
  k8s_cluster_id    = ionoscloud_k8s_cluster.main[each.key].id
  cpu_family        = ionoscloud_datacenter.main.cpu_architecture[0].cpu_family
  availability_zone = "AUTO"
  storage_type      = "SSD"
  storage_size      = 40
  cores_count       = 1
  ram_size          = 2048
  node_count        = var.node_count

  auto_scaling {
    min_node_count = 1
    max_node_count = 5
  }

  maintenance_window {
    day_of_the_week = each.value.maintenance_day
    time            = "09:30:00Z"
  }
}
