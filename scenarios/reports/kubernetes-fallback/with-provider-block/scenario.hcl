# A control. The provider block names the kubeconfig, so the pod's own cluster gets nothing.
title = "With a provider block, the kubernetes provider leaves alone the cluster that it runs in"

provider "hashicorp/kubernetes" { version = "3.1.0" }

cluster {}

decoy "pod" { answer = "cluster" }

step "create" { command = "apply" }
step "destroy" { command = "destroy" }
