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

# Does what `aws eks update-kubeconfig` does: it writes a file that no destroy removes.
resource "null_resource" "kubeconfig" {
  provisioner "local-exec" {
    command = "echo \"$KUBECONFIG_TEXT\" > kubeconfig"

    environment = {
      KUBECONFIG_TEXT = jsonencode({
        apiVersion      = "v1"
        kind            = "Config"
        current-context = "main"
        contexts        = [{ name = "main", context = { cluster = "main", user = "main" } }]
        users           = [{ name = "main", user = { token = "not-a-real-token" } }]
        clusters = [{
          name = "main"
          cluster = {
            server                     = aws_eks_cluster.main.endpoint
            certificate-authority-data = aws_eks_cluster.main.certificate_authority[0].data
          }
        }]
      })
    }
  }
}

provider "helm" {
  kubernetes {
    config_path = "kubeconfig"
  }
}
