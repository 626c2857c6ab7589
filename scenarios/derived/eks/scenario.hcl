format = 2
title  = "An EKS cluster applies with all that surrounds it, and with a release inside"

provider "hashicorp/aws" {
  version = "6.46.0"
}

provider "hashicorp/helm" {
  version = "3.1.2"
}

provider "hashicorp/kubernetes" {
  version = "3.1.0"
}

provider "hashicorp/tls" {
  version = "4.3.0"
}

step "create" {
  command = "apply"
}

step "plan" {
  command = "plan"
}

step "destroy" {
  command = "destroy"
}
