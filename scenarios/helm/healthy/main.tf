provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}

variable "release" {
  description = "Raising it upgrades the release."
  default     = 1
}

resource "helm_release" "shop" {
  name             = "shop"
  chart            = "./chart"
  namespace        = "shop"
  create_namespace = true
  wait             = true
  values           = [yamlencode({ release = var.release })]
}
