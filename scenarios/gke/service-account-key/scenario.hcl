# A control: the provider trades a service-account key for a token, and nothing is found. The first step makes
# a throwaway key, because the provider needs it before it can plan.
title = "A service-account key works in place of an access token"

provider "hashicorp/google" { version = "7.33.0" }
provider "hashicorp/tls" { version = "4.3.0" }

step "key" {
  command = "apply"
  targets = ["tls_private_key.throwaway"]
}

step "create" { command = "apply" }
step "plan" { command = "plan" }
step "destroy" { command = "destroy" }
