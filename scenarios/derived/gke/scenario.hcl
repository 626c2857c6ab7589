format = 2
title  = "A GKE cluster applies with its network and its account, and with a deployment inside"

provider "hashicorp/google" {
  version = "7.33.0"
}

provider "hashicorp/kubernetes" {
  version = "3.1.0"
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
