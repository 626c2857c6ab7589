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
  roles   = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:role"
  subnets = ["subnet-0a1b2c3d", "subnet-4e5f6a7b"]
  tags    = var.changed ? { team = "platform" } : { team = "web", stage = "trial" }
}

resource "aws_eks_cluster" "main" {
  name                      = "main"
  role_arn                  = "${local.roles}/cluster"
  version                   = var.changed ? "1.34" : "1.33"
  enabled_cluster_log_types = var.changed ? ["audit"] : ["api", "audit"]
  tags                      = local.tags

  vpc_config {
    subnet_ids              = local.subnets
    endpoint_private_access = var.changed
    public_access_cidrs     = [var.changed ? "192.0.2.0/24" : "0.0.0.0/0"]
  }

  access_config {
    authentication_mode = var.changed ? "API" : "API_AND_CONFIG_MAP"
  }

  upgrade_policy {
    support_type = var.changed ? "STANDARD" : "EXTENDED"
  }

  zonal_shift_config {
    enabled = var.changed
  }

  dynamic "encryption_config" {
    for_each = var.changed ? [1] : []
    content {
      resources = ["secrets"]
      provider {
        key_arn = "arn:aws:kms:eu-central-1:123456789012:key/secrets"
      }
    }
  }
}

resource "aws_eks_node_group" "workers" {
  cluster_name    = aws_eks_cluster.main.name
  node_group_name = "workers"
  node_role_arn   = "${local.roles}/node"
  subnet_ids      = local.subnets
  version         = aws_eks_cluster.main.version
  labels          = var.changed ? { tier = "back" } : { role = "web" }
  tags            = local.tags

  scaling_config {
    min_size     = 1
    desired_size = var.changed ? 3 : 1
    max_size     = 3
  }

  update_config {
    max_unavailable            = var.changed ? null : 1
    max_unavailable_percentage = var.changed ? 50 : null
  }

  node_repair_config {
    enabled = var.changed
  }

  remote_access {
    ec2_ssh_key = "operator"
  }

  taint {
    key    = "dedicated"
    value  = var.changed ? "batch" : "web"
    effect = "NO_SCHEDULE"
  }
}

resource "aws_eks_addon" "cni" {
  cluster_name         = aws_eks_cluster.main.name
  addon_name           = "vpc-cni"
  addon_version        = data.aws_eks_addon_version.cni.version
  configuration_values = jsonencode({ env = { WARM_IP_TARGET = var.changed ? "5" : "2" } })
  tags                 = local.tags

  pod_identity_association {
    service_account = "aws-node"
    role_arn        = "${local.roles}/${var.changed ? "network" : "cni"}"
  }
}

resource "aws_eks_capability" "argo" {
  cluster_name              = aws_eks_cluster.main.name
  capability_name           = "argo"
  type                      = "ARGOCD"
  role_arn                  = "${local.roles}/${var.changed ? "deployer" : "argo"}"
  delete_propagation_policy = "RETAIN"
  tags                      = local.tags

  configuration {
    argo_cd {
      aws_idc {
        idc_instance_arn = "arn:aws:sso:::instance/ssoins-0123456789abcdef"
      }

      rbac_role_mapping {
        role = var.changed ? "VIEWER" : "ADMIN"

        identity {
          id   = "operators"
          type = "SSO_GROUP"
        }
      }
    }
  }
}

resource "aws_eks_fargate_profile" "jobs" {
  cluster_name           = aws_eks_cluster.main.name
  fargate_profile_name   = "jobs"
  pod_execution_role_arn = "${local.roles}/fargate"
  subnet_ids             = local.subnets
  tags                   = local.tags

  selector {
    namespace = "jobs"
    labels    = { runtime = "fargate" }
  }
}

resource "aws_eks_access_entry" "developers" {
  cluster_name      = aws_eks_cluster.main.name
  principal_arn     = "${local.roles}/developers"
  kubernetes_groups = [var.changed ? "editors" : "viewers"]
  tags              = local.tags
}

resource "aws_eks_access_policy_association" "view" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = aws_eks_access_entry.developers.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"

  access_scope {
    type       = "namespace"
    namespaces = [var.changed ? "jobs" : "web"]
  }
}

resource "aws_eks_pod_identity_association" "web" {
  cluster_name    = aws_eks_cluster.main.name
  namespace       = "web"
  service_account = "web"
  role_arn        = "${local.roles}/${var.changed ? "writer" : "reader"}"
  tags            = local.tags
}

resource "aws_eks_identity_provider_config" "sso" {
  cluster_name = aws_eks_cluster.main.name
  tags         = local.tags

  oidc {
    identity_provider_config_name = "sso"
    client_id                     = "kubernetes"
    issuer_url                    = "https://sso.example.com"
    groups_claim                  = "groups"
    required_claims               = { team = "web" }
  }
}
