provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}

resource "helm_release" "r" {
  name  = "r"
  chart = "./chart"
  wait  = false
}

# `last_deployed` counts whole seconds, and so differs only if one has passed.
resource "terraform_data" "pause" {
  depends_on = [helm_release.r]

  provisioner "local-exec" {
    command = "sleep 1"
  }
}
