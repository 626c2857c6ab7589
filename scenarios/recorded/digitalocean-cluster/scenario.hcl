# provoke has no DigitalOcean cloud. The recording is imported from the provider's debug log of a run against
# stubs, not against the real service.
title     = "A Kubernetes cluster applies and plans empty from a recording"
recording = "recording.har"

cli "opentofu" {
  version = "1.11.5"
}

provider "digitalocean/digitalocean" {
  version = "1.20.0"
}

step "create" {
  command = "apply"
}

step "plan" {
  command = "plan"
}
