variable "tag" {
  default = "old"
}

provider "aws" {
  region = "us-east-1"
}

resource "aws_eks_cluster" "main" {
  name     = "main"
  role_arn = "arn:aws:iam::123456789012:role/eks"
  tags     = { team = var.tag }

  vpc_config {
    subnet_ids = ["subnet-1", "subnet-2"]
  }
}

resource "kubernetes_config_map" "aws_auth" {
  metadata {
    name      = "aws-auth"
    namespace = "kube-system"
  }

  data = { mapRoles = "[]" }
}
