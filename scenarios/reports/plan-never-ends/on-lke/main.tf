terraform {
  required_providers {
    linode           = { source = "linode/linode" }
    kubernetes-alpha = { source = "hashicorp/kubernetes-alpha" }
  }
}

variable "label" {
  default = "main"
}

provider "linode" {
  token = "not-a-real-token"
}

resource "linode_lke_cluster" "main" {
  label       = var.label
  region      = "us-east"
  k8s_version = "1.20"

  pool {
    type  = "g6-standard-1"
    count = 1
  }
}

locals {
  kubeconfig = yamldecode(base64decode(linode_lke_cluster.main.kubeconfig))
}

provider "kubernetes-alpha" {
  host                   = local.kubeconfig.clusters[0].cluster.server
  cluster_ca_certificate = base64decode(local.kubeconfig.clusters[0].cluster.certificate-authority-data)
  token                  = local.kubeconfig.users[0].user.token
}

resource "kubernetes_manifest" "settings" {
  provider = kubernetes-alpha
  count    = 39

  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "settings-${count.index}", namespace = "default" }
    data       = { colour = "blue" }
  }
}
