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

resource "aws_eks_addon" "main" {
  cluster_name = aws_eks_cluster.main.name
  addon_name   = "vpc-cni"
}

resource "aws_eks_capability" "main" {
  cluster_name              = aws_eks_cluster.main.name
  capability_name           = "argo"
  type                      = "ARGOCD"
  role_arn                  = "arn:aws:iam::123456789012:role/argo"
  delete_propagation_policy = "RETAIN"
  configuration {
    argo_cd {
      aws_idc {
        idc_instance_arn = "arn:aws:sso:::instance/ssoins-0123456789abcdef"
      }
    }
  }
}

data "aws_eks_addon" "main" {
  cluster_name = aws_eks_cluster.main.name
  addon_name   = aws_eks_addon.main.addon_name
}

data "aws_eks_addon_version" "main" {
  addon_name         = "vpc-cni"
  kubernetes_version = "1.34"
}

data "aws_eks_cluster_versions" "main" {}

data "aws_eks_clusters" "main" {}
