provider "aws" {
  region = "us-east-1"
}

variable "changed" {
  type    = bool
  default = false
}

resource "aws_eks_cluster" "main" {
  name                = "main"
  role_arn            = "arn:aws:iam::123456789012:role/eks"
  deletion_protection = var.changed ? false : true

  vpc_config {
    subnet_ids = ["subnet-2"]
  }
}
