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

operation "ionos-postgresql.ClustersPost" "ionos-mariadb.ClustersPost" {
  defaults = { properties = { dnsName = "database.example.com" } }
}

# A volume that was made with its server is kept under that server.
operation "ionos.DatacentersVolumesDelete" {
  presume = true
}
