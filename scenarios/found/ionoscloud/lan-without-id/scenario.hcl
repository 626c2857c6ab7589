# The provider follows the pointer to the id without a check.
title   = "A LAN without id, at import crashes the provider"
nightly = true

provider "ionos-cloud/ionoscloud" {
  version = "6.7.34"
}

step "apply" {
  command = "apply"
}

step "import ionoscloud_lan" {
  command = "import"
  address = "ionoscloud_lan.private"

  fault {
    operation = "ionos.DatacentersLansFindById"
    remove    = "$.id"
  }

  expect "panic" {
    matches = "nil dereference in ionoscloud.setLanData < ionoscloud.resourceLanImport"
  }
}
