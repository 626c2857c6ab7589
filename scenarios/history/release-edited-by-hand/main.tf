provider "helm" {
  kubernetes {
    config_path = "~/.kube/config"
  }

  experiments {
    manifest = true
  }
}

resource "helm_release" "web" {
  name  = "web"
  chart = "./chart"
}
