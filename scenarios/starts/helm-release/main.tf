provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}

resource "helm_release" "main" {
  name  = "app"
  chart = "./chart"
}

data "helm_template" "main" {
  name  = "app"
  chart = "./chart"
}
