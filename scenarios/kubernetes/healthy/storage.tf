resource "kubernetes_storage_class_v1" "fast" {
  metadata {
    name   = "fast"
    labels = local.labels
  }
  storage_provisioner    = "disks.example.com"
  allow_volume_expansion = true
}

resource "kubernetes_persistent_volume_claim_v1" "provisioned" {
  metadata {
    name      = "provisioned"
    namespace = local.namespace
  }
  spec {
    access_modes       = ["ReadWriteOnce"]
    storage_class_name = kubernetes_storage_class_v1.fast.metadata[0].name
    resources {
      requests = { storage = "${var.release}Gi" }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "archive" {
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

resource "kubernetes_persistent_volume_claim_v1" "archive" {
  metadata {
    name      = "archive"
    namespace = local.namespace
  }
  spec {
    access_modes = ["ReadWriteMany"]
    volume_name  = kubernetes_persistent_volume_v1.archive.metadata[0].name
    resources {
      requests = { storage = "5Gi" }
    }
  }
}

resource "kubernetes_csi_driver_v1" "disks" {
  metadata {
    name   = "disks.example.com"
    labels = local.labels
  }
  spec {
    attach_required        = true
    volume_lifecycle_modes = ["Persistent"]
  }
}
