provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_service_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    selector = { app = "app" }
    port {
      port = 80
    }
  }
}

resource "kubernetes_ingress_class_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    controller = "example.com/ingress"
  }
}

resource "kubernetes_ingress_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    default_backend {
      service {
        name = "app"
        port {
          number = 80
        }
      }
    }
  }
}

resource "kubernetes_network_policy_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    policy_types = ["Ingress"]
    pod_selector {
      match_labels = { app = "app" }
    }
  }
}

resource "kubernetes_endpoints_v1" "main" {
  metadata {
    name = "legacy"
  }
  subset {
    address {
      ip = "192.0.2.1"
    }
    port {
      port = 5432
    }
  }
}

resource "kubernetes_endpoint_slice_v1" "main" {
  metadata {
    name = "app"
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

data "kubernetes_service_v1" "main" {
  metadata {
    name = kubernetes_service_v1.main.metadata[0].name
  }
}

data "kubernetes_ingress_v1" "main" {
  metadata {
    name = kubernetes_ingress_v1.main.metadata[0].name
  }
}

data "kubernetes_endpoints_v1" "main" {
  metadata {
    name = kubernetes_endpoints_v1.main.metadata[0].name
  }
}

data "kubernetes_endpoint_slice_v1" "main" {
  metadata {
    name = kubernetes_endpoint_slice_v1.main.metadata[0].name
  }
}
