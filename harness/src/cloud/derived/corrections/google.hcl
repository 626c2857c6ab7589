# Google.

operation "alloydb.*" "developerconnect.*" {
  # The provider takes it for a setting.
  omit = ["etag"]
}

operation "compute.*" {
  # They are described as output only, and have methods that set them.
  omit = ["securityPolicy", "edgeSecurityPolicy"]
}

operation "cloudresourcemanager.projects.*" {
  defaults = { lifecycleState = "ACTIVE" }
}

operation "compute.instanceGroupManagers.insert" "compute.regionInstanceGroupManagers.insert" {
  defaults = { distributionPolicy = {}, status = { isStable = true, versionTarget = { isReached = true } } }
}

operation "compute.subnetworks.insert" {
  defaults = { purpose = "PRIVATE", stackType = "IPV4_ONLY" }
}

operation "iam.projects.serviceAccounts.create" {
  id  = "{accountId}@{projectsId}.iam.gserviceaccount.com"
  set = { email = "{accountId}@{projectsId}.iam.gserviceaccount.com" }
}

operation "sql.instances.insert" {
  defaults = {
    backendType    = "SECOND_GEN"
    connectionName = "{project}:{region}:{name}"
    instanceType   = "CLOUD_SQL_INSTANCE"
    state          = "RUNNABLE"
    settings       = { settingsVersion = "1" }
  }
}

operation "sql.instances.update" {
  effect = "update"
}
