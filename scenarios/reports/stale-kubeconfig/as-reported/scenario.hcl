# ../old-endpoint, on the reporter's own CLI.
title  = "After apply, destroy and apply under Terraform 0.13.5, helm dials the old EKS endpoint"
report = "https://github.com/jenkins-x/terraform-aws-eks-jx/issues/207"

nightly = true

cli "terraform" { version = "0.13.5" }

provider "hashicorp/aws" { version = "3.22.0" }
provider "hashicorp/helm" { version = "1.3.2" }
provider "hashicorp/null" { version = "3.3.0" }

step "cluster" {
  command = "apply"
  targets = ["null_resource.kubeconfig"]
}

step "release" { command = "apply" }

# Nothing orders the release's removal before the cluster's either.
step "uninstall" {
  command = "destroy"
  targets = ["helm_release.app"]
}

step "destroy" { command = "destroy" }

step "again" {
  command = "apply"

  # A real cluster takes minutes to come, so helm is always first.
  fault {
    operation = "eks.CreateCluster"
    delay     = "1m"
  }

  expect "misdirected" { matches = "^deleted" }
  expect "error" { matches = "Kubernetes cluster unreachable" }
}
