provider "helm" {
  kubernetes {
    config_path = "~/.kube/config"
  }
}

resource "helm_release" "web" {
  name  = "web"
  chart = "./chart"

  set_sensitive {
    name  = "config.app\\.ini"
    value = "not-a-real-password-1"
  }
}
