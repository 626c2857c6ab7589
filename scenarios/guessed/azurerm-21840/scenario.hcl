format      = 2
title       = "A storage driver that does not say whether it is enabled crashes the AKS data source"
report      = "https://github.com/hashicorp/terraform-provider-azurerm/issues/21840"
conventions = true

provider "hashicorp/azurerm" {
  version  = "3.57.0"
  fixed_in = "3.58.0"
}

step "read" {
  command = "plan"

  fault {
    request = "GET /**/managedClusters/*"
    set     = { "$.properties.storageProfile" = { diskCSIDriver = { version = "v1" } } }
  }

  expect "panic" { matches = "flattenKubernetesClusterDataSourceStorageProfile" }
}
