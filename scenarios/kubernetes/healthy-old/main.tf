provider "kubernetes" {
  config_path = "~/.kube/config"
}

variable "release" {
  description = "Raising it updates most objects in place."
  default     = 1
}

locals {
  namespace = kubernetes_namespace.shop.metadata[0].name
  labels    = { release = "r${var.release}" }
  image     = "shop:${var.release}"
}

resource "kubernetes_namespace" "shop" {
  metadata {
    name   = "shop"
    labels = local.labels
  }
}

resource "kubernetes_config_map" "settings" {
  metadata {
    name      = "settings"
    namespace = local.namespace
  }
  data = { release = var.release }
}

resource "kubernetes_secret" "password" {
  metadata {
    generate_name = "password-"
    namespace     = local.namespace
  }
  data = { password = "not-a-secret-${var.release}" }
}

resource "kubernetes_resource_quota" "shop" {
  metadata {
    name      = "shop"
    namespace = local.namespace
  }
  spec {
    hard = { pods = 10 * var.release }
  }
}

resource "kubernetes_service" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
    labels    = local.labels
  }
  spec {
    type     = "LoadBalancer"
    selector = { app = "web" }
    port {
      port = 80
    }
  }
}

resource "kubernetes_ingress" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
    labels    = local.labels
  }
  spec {
    backend {
      service_name = kubernetes_service.web.metadata[0].name
      service_port = 80
    }
  }
  wait_for_load_balancer = true
}

data "kubernetes_namespace" "system" {
  metadata {
    name = "kube-system"
  }
}
