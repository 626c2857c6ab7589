# IONOS. Its packages do not list the states.

operation "ionos*.*" {
  status = "AVAILABLE"
}

operation "ionos-registries.Registries*" {
  status = "Running"
}
