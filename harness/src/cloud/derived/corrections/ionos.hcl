# IONOS. Its packages do not list the states.

operation "ionos*.*" {
  status = "AVAILABLE"
}

operation "ionos-registries.Registries*" {
  status = "Running"
}

operation "ionos.DatacentersServersNicsPost" {
  defaults = { properties = { ips = ["10.7.0.11"] } }
}

operation "ionos.DatacentersServersPost" {
  defaults = { properties = { type = "ENTERPRISE", vmState = "RUNNING" } }
}
