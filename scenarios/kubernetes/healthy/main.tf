provider "kubernetes" {
  config_path = "~/.kube/config"
}

variable "release" {
  description = "Raising it updates most objects in place."
  default     = 1
}

locals {
  namespace = kubernetes_namespace_v1.shop.metadata[0].name
  labels    = { release = "r${var.release}" }
  image     = "shop:${var.release}"
}

resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name   = "shop"
    labels = local.labels
  }
}

resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name      = "settings"
    namespace = local.namespace
  }
  data = { release = var.release }
}

resource "kubernetes_secret_v1" "password" {
  metadata {
    generate_name = "password-"
    namespace     = local.namespace
  }
  data = { password = "not-a-secret-${var.release}" }
}

resource "kubernetes_resource_quota_v1" "shop" {
  metadata {
    name      = "shop"
    namespace = local.namespace
  }
  spec {
    hard = { pods = 10 * var.release }
  }
}

resource "kubernetes_limit_range_v1" "shop" {
  metadata {
    name      = "shop"
    namespace = local.namespace
  }
  spec {
    limit {
      type = "PersistentVolumeClaim"
      max  = { storage = "${10 * var.release}Gi" }
    }
  }
}

resource "kubernetes_labels" "default_namespace" {
  api_version = "v1"
  kind        = "Namespace"
  metadata {
    name = "default"
  }
  labels = local.labels
}

data "kubernetes_server_version" "this" {}

data "kubernetes_nodes" "all" {}

data "kubernetes_namespace_v1" "system" {
  metadata {
    name = "kube-system"
  }
}

data "kubernetes_config_map_v1" "root_ca" {
  metadata {
    name      = "kube-root-ca.crt"
    namespace = "default"
  }

  lifecycle {
    postcondition {
      condition     = startswith(self.data["ca.crt"], "-----BEGIN CERTIFICATE-----")
      error_message = "The namespace lacks the cluster's CA."
    }
  }
}
