variable "changed" {
  default = false
}

provider "aws" {
  region = "us-east-1"
}

resource "aws_eks_cluster" "many" {
  count = 10

  name                      = "cluster-${count.index}"
  role_arn                  = "arn:aws:iam::123456789012:role/eks"
  enabled_cluster_log_types = var.changed ? ["audit"] : []
  tags                      = { changed = var.changed }

  vpc_config {
    subnet_ids = ["subnet-1", "subnet-2"]
  }
}
