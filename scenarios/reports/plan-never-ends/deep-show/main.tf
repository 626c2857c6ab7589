# The value is unknown until apply, and thirty levels deep, as the schema in a custom resource definition can be.
data "terraform_remote_state" "deep" {
  backend  = "local"
  config   = { path = "none.tfstate" }
  defaults = local.thirty
}

locals {
  ten    = { a = { a = { a = { a = { a = { a = { a = { a = { a = { a = timestamp() } } } } } } } } } }
  twenty = { a = { a = { a = { a = { a = { a = { a = { a = { a = { a = local.ten } } } } } } } } } }
  thirty = { a = { a = { a = { a = { a = { a = { a = { a = { a = { a = local.twenty } } } } } } } } } }
}
