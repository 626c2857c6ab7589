data "aws_eks_cluster" "main" {
  name = aws_eks_cluster.main.id
}

data "aws_eks_cluster_auth" "main" {
  name = aws_eks_cluster.main.id
}

provider "kubernetes" {
  host                   = data.aws_eks_cluster.main.endpoint
  cluster_ca_certificate = base64decode(data.aws_eks_cluster.main.certificate_authority[0].data)
  token                  = data.aws_eks_cluster_auth.main.token
}
