# As in ../localhost, but the local service redirects to its sign-in page. The client follows, and the error
# speaks of decoding, with no word of localhost. ../known-configuration is the cure.
title = "The kubernetes provider follows a redirect from a service on localhost"

provider "hashicorp/aws" { version = "3.22.0" }
provider "hashicorp/kubernetes" { version = "3.1.0" }

decoy "localhost" { answer = "redirect" }

step "create" { command = "apply" }

step "retag" {
  command   = "plan"
  variables = { tag = "new" }

  expect "misdirected" { matches = "^localhost" }
}
