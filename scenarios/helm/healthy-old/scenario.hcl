# A control: nothing is wrong, so any finding is a false alarm. Helm waits for every workload and hook,
# and leaves the namespace and the hook's Job behind on purpose.
title   = "An old helm provider installs, upgrades and removes a release with no finding"
nightly = true

cli "terraform" {
  version = "0.13.7"
}

provider "hashicorp/helm" {
  version = "1.3.2"
}

cluster {
  version = "1.20.3"
}

step "create" {
  command = "apply"
}

step "plan" {
  command = "plan"
}

step "update" {
  command   = "apply"
  variables = { release = 2 }
}

step "plan-again" {
  command   = "plan"
  variables = { release = 2 }
}

step "import-release" {
  command   = "import"
  address   = "helm_release.shop"
  variables = { release = 2 }
}

step "destroy" {
  command   = "destroy"
  variables = { release = 2 }
}
