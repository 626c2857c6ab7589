resource "kubernetes_service_v1" "web" {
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

resource "kubernetes_ingress_class_v1" "public" {
  metadata {
    name   = "public"
    labels = local.labels
  }
  spec {
    controller = "example.com/ingress"
  }
}

resource "kubernetes_ingress_v1" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
    labels    = local.labels
  }
  spec {
    ingress_class_name = kubernetes_ingress_class_v1.public.metadata[0].name
    default_backend {
      service {
        name = kubernetes_service_v1.web.metadata[0].name
        port {
          number = 80
        }
      }
    }
  }
  wait_for_load_balancer = true
}

resource "kubernetes_network_policy_v1" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
    labels    = local.labels
  }
  spec {
    policy_types = ["Ingress"]
    pod_selector {
      match_labels = { app = "web" }
    }
  }
}

resource "kubernetes_endpoints_v1" "legacy" {
  metadata {
    name      = "legacy"
    namespace = local.namespace
  }
  subset {
    address {
      ip = "192.0.2.${var.release}"
    }
    port {
      port = 5432
    }
  }
}

resource "kubernetes_endpoint_slice_v1" "legacy" {
  metadata {
    name      = "legacy"
    namespace = local.namespace
  }
  address_type = "IPv4"
  endpoint {
    addresses = ["192.0.2.1"]
  }
  port {
    name         = "sql"
    port         = 5432
    app_protocol = "postgresql"
  }
}
