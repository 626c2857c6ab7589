data "aws_eks_cluster_auth" "main" {
  name = aws_eks_cluster.main.name
}

provider "kubernetes" {
  host                   = aws_eks_cluster.main.endpoint
  cluster_ca_certificate = base64decode(aws_eks_cluster.main.certificate_authority[0].data)
  token                  = data.aws_eks_cluster_auth.main.token
}

provider "helm" {
  kubernetes = {
    host                   = aws_eks_cluster.main.endpoint
    cluster_ca_certificate = base64decode(aws_eks_cluster.main.certificate_authority[0].data)
    token                  = data.aws_eks_cluster_auth.main.token
  }
}

data "kubernetes_config_map_v1" "aws_auth" {
  depends_on = [aws_eks_node_group.main]

  metadata {
    name      = "aws-auth"
    namespace = "kube-system"
  }

  lifecycle {
    postcondition {
      condition     = yamldecode(self.data.mapRoles)[0].rolearn == aws_iam_role.of["ec2"].arn
      error_message = "EKS must have admitted the nodes."
    }
  }
}

resource "kubernetes_config_map_v1" "settings" {
  data       = { issuer = aws_iam_openid_connect_provider.cluster.arn }
  depends_on = [aws_eks_node_group.main]

  metadata {
    name = "settings"
  }
}

resource "helm_release" "shop" {
  name       = "shop"
  chart      = "${path.module}/chart"
  depends_on = [aws_eks_addon.all]
}
