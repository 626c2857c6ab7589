# A control. The provider is configured from the cluster resource itself, whose endpoint stays known through a
# change in place. Both decoys wait, and get nothing.
title = "A tag change finds nothing when the provider's configuration stays known"

provider "hashicorp/aws" { version = "3.22.0" }
provider "hashicorp/kubernetes" { version = "2.10.0" }

decoy "localhost" { answer = "not-found" }
decoy "pod" { answer = "cluster" }

step "create" { command = "apply" }

step "retag" {
  command   = "apply"
  variables = { tag = "new" }
}
