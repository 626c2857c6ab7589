terraform {
  required_providers {
    ionoscloud = { source = "ionos-cloud/ionoscloud" }
  }
}

variable "limits" {
  default = [{ min = 1, max = 3 }]
}

resource "ionoscloud_datacenter" "main" {
  name     = "main"
  location = "de/txl"
}

resource "ionoscloud_k8s_cluster" "main" {
  name        = "main"
  k8s_version = "1.21.4"

  maintenance_window {
    day_of_the_week = "Monday"
    time            = "09:30:00Z"
  }
}

resource "ionoscloud_k8s_node_pool" "workers" {
  name              = "workers"
  k8s_version       = ionoscloud_k8s_cluster.main.k8s_version
  datacenter_id     = ionoscloud_datacenter.main.id
  k8s_cluster_id    = ionoscloud_k8s_cluster.main.id
  cpu_family        = "INTEL_SKYLAKE"
  availability_zone = "AUTO"
  storage_type      = "SSD"
  storage_size      = 40
  cores_count       = 1
  ram_size          = 2048
  node_count        = 1

  dynamic "auto_scaling" {
    for_each = var.limits

    content {
      min_node_count = auto_scaling.value.min
      max_node_count = auto_scaling.value.max
    }
  }

  maintenance_window {
    day_of_the_week = "Monday"
    time            = "09:30:00Z"
  }
}
