title     = "A recorded crash: nil dereference in eks.resourceClusterFlatten < eks.resourceClusterRead"
state     = "before.tfstate"
recording = "recording.har"

cli "opentofu" {
  version = "1.11.5"
}

provider "hashicorp/aws" {
  version = "6.46.0"
}

step "plan" {
  command = "plan"

  expect "panic" {
    matches = "nil dereference in eks\\.resourceClusterFlatten < eks\\.resourceClusterRead"
  }
}
