provider "kubernetes" {
  config_path = "~/.kube/config"
}

data "kubernetes_resources" "nodes" {
  api_version = "v1"
  kind        = "Node"
}
