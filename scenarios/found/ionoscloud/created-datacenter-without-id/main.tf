terraform {
  required_providers {
    ionoscloud = { source = "ionos-cloud/ionoscloud" }
  }
}

resource "ionoscloud_datacenter" "main" {
  name     = "main"
  location = "de/txl"
}
