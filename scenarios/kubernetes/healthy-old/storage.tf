resource "kubernetes_storage_class" "fast" {
  metadata {
    name   = "fast"
    labels = local.labels
  }
  storage_provisioner    = "disks.example.com"
  allow_volume_expansion = true
}

resource "kubernetes_persistent_volume_claim" "provisioned" {
  metadata {
    name      = "provisioned"
    namespace = local.namespace
  }
  spec {
    access_modes       = ["ReadWriteOnce"]
    storage_class_name = kubernetes_storage_class.fast.metadata[0].name
    resources {
      requests = { storage = "${var.release}Gi" }
    }
  }
}

resource "kubernetes_persistent_volume" "archive" {
  metadata {
    name   = "archive"
    labels = local.labels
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

resource "kubernetes_persistent_volume_claim" "archive" {
  metadata {
    name      = "archive"
    namespace = local.namespace
  }
  spec {
    access_modes = ["ReadWriteMany"]
    volume_name  = kubernetes_persistent_volume.archive.metadata[0].name
    resources {
      requests = { storage = "5Gi" }
    }
  }
}
