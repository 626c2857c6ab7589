resource "helm_release" "app" {
  name  = "app"
  chart = "./chart"

  depends_on = [null_resource.kubeconfig]
}
