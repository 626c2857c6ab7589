provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_storage_class_v1" "main" {
  metadata {
    name = "app"
  }
  storage_provisioner = "disks.example.com"
}

resource "kubernetes_persistent_volume_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    access_modes = ["ReadWriteMany"]
    capacity     = { storage = "5Gi" }
    persistent_volume_source {
      host_path {
        path = "/archive"
      }
    }
  }
}

resource "kubernetes_persistent_volume_claim_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    access_modes       = ["ReadWriteOnce"]
    storage_class_name = kubernetes_storage_class_v1.main.metadata[0].name
    resources {
      requests = { storage = "1Gi" }
    }
  }
}

resource "kubernetes_csi_driver_v1" "main" {
  metadata {
    name = "app"
  }
  spec {
    attach_required        = true
    volume_lifecycle_modes = ["Persistent"]
  }
}

data "kubernetes_storage_class_v1" "main" {
  metadata {
    name = kubernetes_storage_class_v1.main.metadata[0].name
  }
}

data "kubernetes_persistent_volume_v1" "main" {
  metadata {
    name = kubernetes_persistent_volume_v1.main.metadata[0].name
  }
}

data "kubernetes_persistent_volume_claim_v1" "main" {
  metadata {
    name = kubernetes_persistent_volume_claim_v1.main.metadata[0].name
  }
}
