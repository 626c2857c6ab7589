terraform {
  required_providers {
    linode           = { source = "linode/linode" }
    kubernetes-alpha = { source = "hashicorp/kubernetes-alpha" }
  }
}

provider "linode" {
  token = "not-a-real-token"
}

resource "linode_lke_cluster" "main" {
  label       = "main"
  region      = "us-east"
  k8s_version = "1.20"

  pool {
    type  = "g6-standard-1"
    count = 1
  }
}

locals {
  kubeconfig = yamldecode(base64decode(linode_lke_cluster.main.kubeconfig))

  # Each field holds the next. A field of a schema is two levels deep: its name, and `properties`.
  fields = 16
  schema = jsondecode(join("", concat(
    [for field in range(local.fields) : "{\"type\": \"object\", \"properties\": {\"inner\": "],
    ["{\"type\": \"string\"}"],
    [for field in range(local.fields) : "}}"],
  )))
}

provider "kubernetes-alpha" {
  host                   = local.kubeconfig.clusters[0].cluster.server
  cluster_ca_certificate = base64decode(local.kubeconfig.clusters[0].cluster.certificate-authority-data)
  token                  = local.kubeconfig.users[0].user.token
}

resource "kubernetes_manifest" "definition" {
  provider = kubernetes-alpha

  manifest = {
    apiVersion = "apiextensions.k8s.io/v1"
    kind       = "CustomResourceDefinition"
    metadata   = { name = "dolls.example.com" }

    spec = {
      group    = "example.com"
      scope    = "Namespaced"
      names    = { kind = "Doll", plural = "dolls" }
      versions = [{ name = "v1", served = true, storage = true, schema = { openAPIV3Schema = local.schema } }]
    }
  }
}
