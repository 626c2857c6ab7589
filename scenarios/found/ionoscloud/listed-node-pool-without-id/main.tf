terraform {
  required_providers {
    ionoscloud = { source = "ionos-cloud/ionoscloud" }
  }
}

resource "ionoscloud_datacenter" "main" {
  name     = "main"
  location = "de/txl"
}

resource "ionoscloud_k8s_cluster" "main" {
  name = "main"
}

resource "ionoscloud_k8s_node_pool" "workers" {
  name              = "workers"
  k8s_version       = ionoscloud_k8s_cluster.main.k8s_version
  datacenter_id     = ionoscloud_datacenter.main.id
  k8s_cluster_id    = ionoscloud_k8s_cluster.main.id
  cpu_family        = "INTEL_SKYLAKE"
  availability_zone = "AUTO"
  storage_type      = "SSD"
  node_count        = 1
  cores_count       = 2
  ram_size          = 4096
  storage_size      = 40
}

data "ionoscloud_k8s_node_pool" "workers" {
  k8s_cluster_id = ionoscloud_k8s_cluster.main.id
  name           = ionoscloud_k8s_node_pool.workers.name
}
