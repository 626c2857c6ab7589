# A control. The release waits for the new kubeconfig, and helm reads the file only then.
title = "With depends_on, helm finds the new EKS endpoint"

cli "terraform" { version = "0.13.7" }

provider "hashicorp/aws" { version = "3.22.0" }
provider "hashicorp/helm" { version = "1.3.2" }
provider "hashicorp/null" { version = "3.3.0" }

step "cluster" {
  command = "apply"
  targets = ["null_resource.kubeconfig"]
}

step "release" { command = "apply" }
step "destroy" { command = "destroy" }
step "again" { command = "apply" }
