# To hide a value in `metadata`, the provider splits its name at every dot, even at an escaped one.
format = 2
title  = "A sensitive value whose name has a dot is copied to an attribute that plans print"
report = "https://github.com/hashicorp/terraform-provider-helm/issues/1464"

provider "hashicorp/helm" { version = "2.14.0" }

cluster {}

step "install" {
  command = "apply"

  expect "leak" { matches = "set_sensitive.value shows in metadata" }
}
