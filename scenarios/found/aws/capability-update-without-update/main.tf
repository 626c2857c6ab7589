provider "aws" {
  region = "us-east-1"
}

resource "aws_eks_cluster" "main" {
  name     = "main"
  role_arn = "arn:aws:iam::123456789012:role/eks"

  vpc_config {
    subnet_ids = ["subnet-1", "subnet-2"]
  }
}

variable "changed" {
  type    = bool
  default = false
}

resource "aws_eks_capability" "main" {
  cluster_name              = aws_eks_cluster.main.name
  capability_name           = "argo"
  type                      = "ARGOCD"
  role_arn                  = "arn:aws:iam::123456789012:role/${var.changed ? "deployer" : "argo"}"
  delete_propagation_policy = "RETAIN"
}
