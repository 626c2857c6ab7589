provider "azurerm" {
  features {}

  subscription_id            = "12345678-1234-9876-4563-123456789012"
  tenant_id                  = "00000000-0000-0000-0000-000000000002"
  client_id                  = "00000000-0000-0000-0000-000000000003"
  client_secret              = "provoke-fake-secret"
  skip_provider_registration = true
}

data "azurerm_kubernetes_cluster" "shop" {
  name                = "shop"
  resource_group_name = "live"
}
