provider "helm" {
  kubernetes { config_path = "~/.kube/config" }
}

resource "helm_release" "r" {
  name  = "r"
  chart = "./chart"
  wait  = false
}

# Adopts the same release and is destroyed first, so the release is gone when "r" is deleted.
resource "helm_release" "again" {
  name            = "r"
  chart           = "./chart"
  wait            = false
  upgrade_install = true
  depends_on      = [helm_release.r]
}
