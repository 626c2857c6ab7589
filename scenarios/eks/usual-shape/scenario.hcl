# A control: nothing is wrong, so nothing may be found. It needs moto, which serves EC2, IAM, KMS and the logs.
title   = "A VPC, subnets, roles, a key, an EKS cluster and node groups apply, plan empty and are destroyed"
nightly = true

provider "hashicorp/aws" { version = "6.46.0" }

step "create" {
  command = "apply"

  # moto is behind the same faults as the built-in clouds. The provider retries this one.
  fault {
    operation = "ec2.CreateVpc"
    times     = 1
    status    = 503
  }
}

step "plan" { command = "plan" }
step "destroy" { command = "destroy" }
