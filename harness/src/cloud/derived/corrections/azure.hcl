# Azure has no description here, so each operation is a method and a path.

# The provider checks locations against this list, and checks nothing if it gets none.
operation "GET /metadata/**" {
  presume = false
}

# The provider finds a service's data plane by these addresses, and insists on their domains.
operation "* /**/Microsoft.KeyVault/vaults/*" {
  defaults = {
    properties = { vaultUri = "https://{name}.vault.azure.net/" }
  }
}

operation "* /**/Microsoft.AppConfiguration/configurationStores/*" {
  defaults = { properties = { endpoint = "https://{name}.azconfig.io" } }
}

operation "* /**/Microsoft.Storage/storageAccounts/*" {
  defaults = {
    kind = "StorageV2"
    sku  = { name = "Standard_LRS", tier = "Standard" }
    properties = {
      primaryEndpoints = {
        blob  = "https://{name}.blob.core.windows.net/"
        dfs   = "https://{name}.dfs.core.windows.net/"
        file  = "https://{name}.file.core.windows.net/"
        queue = "https://{name}.queue.core.windows.net/"
        table = "https://{name}.table.core.windows.net/"
        web   = "https://{name}.z6.web.core.windows.net/"
      }
    }
  }
}

operation "POST /**/Microsoft.Storage/storageAccounts/*/listKeys" {
  reply = {
    keys = [
      { keyName = "key1", permissions = "Full", value = "ZXhhbXBsZQ==" },
      { keyName = "key2", permissions = "Full", value = "ZXhhbXBsZQ==" },
    ]
  }
}

# The provider parses the id of a site's plan.
operation "GET /**/Microsoft.Web/sites/*" "GET /**/Microsoft.Web/sites/*/slots/*" {
  defaults = {
    properties = {
      serverFarmId = "/subscriptions/12345678-1234-9876-4563-123456789012/resourceGroups/example/providers/Microsoft.Web/serverFarms/example"
    }
  }
}

# A cluster always has a network and a system pool. A node pool can only be added to one that has a scale set.
operation "GET /**/Microsoft.ContainerService/managedClusters/*" {
  defaults = {
    properties = {
      agentPoolProfiles = [{ name = "system", mode = "System", type = "VirtualMachineScaleSets", osType = "Linux", count = 1 }]
      networkProfile    = { networkPlugin = "kubenet", loadBalancerSku = "standard" }
    }
  }
}

operation "GET /**/Microsoft.ContainerService/managedClusters/*/maintenanceConfigurations/*" {
  presume = false
}
