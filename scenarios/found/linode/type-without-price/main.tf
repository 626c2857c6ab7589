terraform {
  required_providers {
    linode = { source = "linode/linode" }
  }
}

data "linode_instance_type" "main" {
  id = "g6-standard-1"
}
