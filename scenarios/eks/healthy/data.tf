data "aws_caller_identity" "current" {}

data "aws_eks_cluster_versions" "default" {
  default_only = true
}

data "aws_eks_addon_version" "cni" {
  addon_name         = "vpc-cni"
  kubernetes_version = var.changed ? "1.34" : "1.33"
  most_recent        = var.changed
}

data "aws_eks_clusters" "all" {
  depends_on = [aws_eks_cluster.main]
}

data "aws_eks_cluster" "main" {
  name = aws_eks_cluster.main.name
}

data "aws_eks_cluster_auth" "main" {
  name = aws_eks_cluster.main.name
}

data "aws_eks_node_groups" "all" {
  cluster_name = aws_eks_node_group.workers.cluster_name
}

data "aws_eks_node_group" "workers" {
  cluster_name    = aws_eks_cluster.main.name
  node_group_name = aws_eks_node_group.workers.node_group_name
}

data "aws_eks_addon" "cni" {
  cluster_name = aws_eks_cluster.main.name
  addon_name   = aws_eks_addon.cni.addon_name
}

data "aws_eks_access_entry" "developers" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = aws_eks_access_entry.developers.principal_arn
}
