provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}

resource "helm_release" "r" {
  name  = "r"
  chart = "./chart"
  wait  = false
}
