terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  region = "eu-central-1"
}

variable "changed" {
  default = false
}

locals {
  subnets = ["subnet-0a1b2c3d", "subnet-4e5f6a7b"]
  tags    = var.changed ? { team = "platform" } : { team = "web", stage = "trial" }
}

resource "aws_eks_cluster" "old" {
  name                      = "old"
  role_arn                  = "arn:aws:iam::123456789012:role/cluster"
  version                   = var.changed ? "1.18" : "1.17"
  enabled_cluster_log_types = var.changed ? ["audit"] : []
  tags                      = local.tags

  vpc_config {
    subnet_ids              = local.subnets
    endpoint_private_access = var.changed
  }
}

resource "aws_eks_node_group" "workers" {
  cluster_name    = aws_eks_cluster.old.name
  node_group_name = "workers"
  node_role_arn   = "arn:aws:iam::123456789012:role/node"
  subnet_ids      = local.subnets
  version         = aws_eks_cluster.old.version
  labels          = var.changed ? { tier = "back" } : { role = "web" }
  tags            = local.tags

  launch_template {
    name    = "workers"
    version = var.changed ? "2" : "1"
  }

  scaling_config {
    min_size     = 1
    desired_size = var.changed ? 2 : 1
    max_size     = 2
  }
}

resource "aws_eks_fargate_profile" "jobs" {
  cluster_name           = aws_eks_cluster.old.name
  fargate_profile_name   = "jobs"
  pod_execution_role_arn = "arn:aws:iam::123456789012:role/fargate"
  subnet_ids             = local.subnets
  tags                   = local.tags

  selector {
    namespace = "jobs"
  }
}

data "aws_eks_cluster" "old" {
  name = aws_eks_cluster.old.id
}

data "aws_eks_cluster_auth" "old" {
  name = aws_eks_cluster.old.id
}
