resource "aws_iam_role" "of" {
  for_each = toset(["eks", "ec2"])
  name     = "shop-${each.key}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "${each.key}.amazonaws.com" } }]
  })
}

data "aws_iam_policy" "nodes" {
  arn = "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy"
}

resource "aws_iam_role_policy_attachment" "nodes" {
  role       = aws_iam_role.of["ec2"].name
  policy_arn = data.aws_iam_policy.nodes.arn
}

resource "aws_kms_key" "secrets" {
  description = "The cluster's secrets"
}

resource "aws_cloudwatch_log_group" "cluster" {
  name              = "/aws/eks/shop/cluster"
  retention_in_days = 7
}

resource "aws_eks_cluster" "main" {
  name                      = "shop"
  role_arn                  = aws_iam_role.of["eks"].arn
  enabled_cluster_log_types = ["audit"]
  depends_on                = [aws_cloudwatch_log_group.cluster]

  vpc_config {
    subnet_ids = aws_subnet.private[*].id
  }

  encryption_config {
    resources = ["secrets"]
    provider {
      key_arn = aws_kms_key.secrets.arn
    }
  }
}

data "aws_security_group" "cluster" {
  id = aws_eks_cluster.main.vpc_config[0].cluster_security_group_id

  lifecycle {
    postcondition {
      condition     = self.vpc_id == aws_vpc.main.id && self.tags["kubernetes.io/cluster/shop"] == "owned"
      error_message = "The cluster's security group must be in the cluster's network."
    }
  }
}

data "tls_certificate" "issuer" {
  url = aws_eks_cluster.main.identity[0].oidc[0].issuer
}

resource "aws_iam_openid_connect_provider" "cluster" {
  url             = aws_eks_cluster.main.identity[0].oidc[0].issuer
  client_id_list  = ["sts.amazonaws.com"]
  thumbprint_list = [data.tls_certificate.issuer.certificates[0].sha1_fingerprint]
}

data "aws_ssm_parameter" "image" {
  name = "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/image_id"
}

resource "aws_launch_template" "nodes" {
  name                   = "shop-nodes"
  image_id               = data.aws_ssm_parameter.image.insecure_value
  instance_type          = "m6i.large"
  vpc_security_group_ids = [data.aws_security_group.cluster.id]
}

resource "aws_eks_node_group" "main" {
  cluster_name    = aws_eks_cluster.main.name
  node_group_name = "main"
  node_role_arn   = aws_iam_role.of["ec2"].arn
  subnet_ids      = aws_subnet.private[*].id

  launch_template {
    id      = aws_launch_template.nodes.id
    version = aws_launch_template.nodes.latest_version
  }

  scaling_config {
    min_size     = 1
    desired_size = 2
    max_size     = 3
  }
}

resource "aws_autoscaling_group_tag" "autoscaler" {
  autoscaling_group_name = aws_eks_node_group.main.resources[0].autoscaling_groups[0].name

  tag {
    key                 = "k8s.io/cluster-autoscaler/enabled"
    value               = "true"
    propagate_at_launch = false
  }
}

resource "aws_eks_addon" "all" {
  for_each     = toset(["coredns", "vpc-cni"])
  cluster_name = aws_eks_node_group.main.cluster_name
  addon_name   = each.key
}
