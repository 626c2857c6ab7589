# Google.

operation "alloydb.*" "developerconnect.*" {
  # The provider takes it for a setting.
  omit = ["etag"]
}

operation "compute.*" {
  # They are described as output only, and have methods that set them.
  omit = ["securityPolicy", "edgeSecurityPolicy"]
}

operation "*.testIamPermissions" {
  # The reply repeats the request, so the caller may do anything.
  effect = "nothing"
}

operation "cloudbilling.billingAccounts.get" "cloudresourcemanager.projects.get" {
  presume = true
}

operation "cloudresourcemanager.projects.*" {
  defaults = { lifecycleState = "ACTIVE" }
}

operation "compute.instanceGroupManagers.insert" "compute.regionInstanceGroupManagers.insert" {
  defaults = {
    distributionPolicy = {}
    status = {
      isStable      = true
      versionTarget = { isReached = true }
      stateful      = { perInstanceConfigs = { allEffective = true } }
    }
  }
}

operation "compute.instanceTemplates.insert" "compute.regionInstanceTemplates.insert" {
  defaults = { properties = { scheduling = { automaticRestart = true } } }
}

operation "compute.instances.insert" {
  defaults = { scheduling = { automaticRestart = true } }
}

operation "compute.regions.list" "compute.zones.list" {
  omit = ["deprecated"]
  over = [
    "africa-south1", "asia-east1", "asia-east2", "asia-northeast1", "asia-northeast2", "asia-northeast3",
    "asia-south1", "asia-south2", "asia-southeast1", "asia-southeast2", "australia-southeast1", "australia-southeast2",
    "europe-central2", "europe-north1", "europe-north2", "europe-southwest1", "europe-west1", "europe-west2",
    "europe-west3", "europe-west4", "europe-west6", "europe-west8", "europe-west9", "europe-west10",
    "europe-west12", "me-central1", "me-central2", "me-west1", "northamerica-northeast1", "northamerica-northeast2",
    "northamerica-south1", "southamerica-east1", "southamerica-west1", "us-central1", "us-east1", "us-east4",
    "us-east5", "us-south1", "us-west1", "us-west2", "us-west3", "us-west4",
  ]
}

operation "compute.regions.list" {
  catalogue = [{ set = { name = "{each}", status = "UP" } }]
}

operation "compute.zones.list" {
  catalogue = [
    { set = { name = "{each}-a", status = "UP", region = "https://www.googleapis.com/compute/v1/projects/{project}/regions/{each}" } },
    { set = { name = "{each}-b", status = "UP", region = "https://www.googleapis.com/compute/v1/projects/{project}/regions/{each}" } },
    { set = { name = "{each}-c", status = "UP", region = "https://www.googleapis.com/compute/v1/projects/{project}/regions/{each}" } },
  ]
}

operation "compute.subnetworks.insert" {
  defaults = { purpose = "PRIVATE", stackType = "IPV4_ONLY" }
}

operation "dns.responsePolicies.create" "dns.responsePolicyRules.create" {
  id = "{responsePolicyName|ruleName}"
}

operation "iam.projects.serviceAccounts.create" {
  id  = "{accountId}@{projectsId}.iam.gserviceaccount.com"
  set = { email = "{accountId}@{projectsId}.iam.gserviceaccount.com" }
}

operation "serviceusage.services.enable" "serviceusage.services.batchEnable" {
  effect = "put"
  set    = { state = "ENABLED" }
}

operation "serviceusage.services.batchEnable" {
  effect = "add"
  each   = "serviceIds"
}

# The provider asks about a project that cannot exist, and counts on an error.
operation "serviceusage.services.get" {
  presume = false
}

operation "serviceusage.services.disable" {
  effect = "put"
  set    = { state = "DISABLED" }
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

operation "storage.buckets.get" {
  lookup = ["google_storage_bucket"]
}

# A service's own account, to which configurations grant roles.
operation "serviceusage.services.generateServiceIdentity" {
  reply = { response = { email = "service-123456789012@gcp-sa-agent.iam.gserviceaccount.com" } }
}

operation "storage.projects.serviceAccount.get" {
  reply = { email_address = "service-123456789012@gs-project-accounts.iam.gserviceaccount.com" }
}
