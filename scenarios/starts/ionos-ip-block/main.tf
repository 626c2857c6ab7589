terraform {
  required_providers {
    ionoscloud = { source = "ionos-cloud/ionoscloud" }
  }
}

data "ionoscloud_location" "berlin" {
  name    = "berlin"
  feature = "k8s"
}

data "ionoscloud_image" "ubuntu" {
  type        = "HDD"
  image_alias = "ubuntu:latest"
  location    = data.ionoscloud_location.berlin.id
}

resource "ionoscloud_ipblock" "main" {
  name     = "main"
  location = data.ionoscloud_location.berlin.id
  size     = 2
}

data "ionoscloud_ipblock" "main" {
  name = ionoscloud_ipblock.main.name
}
