terraform {
  required_providers {
    ionoscloud = { source = "ionos-cloud/ionoscloud" }
  }
}

resource "ionoscloud_datacenter" "main" {
  name     = "main"
  location = "de/txl"
}

resource "ionoscloud_lan" "private" {
  datacenter_id = ionoscloud_datacenter.main.id
  name          = "private"
}
