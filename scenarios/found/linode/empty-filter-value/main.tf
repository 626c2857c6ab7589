terraform {
  required_providers {
    linode = { source = "linode/linode" }
  }
}

data "linode_instances" "main" {
  filter {
    name   = "id"
    values = [""]
  }
}
