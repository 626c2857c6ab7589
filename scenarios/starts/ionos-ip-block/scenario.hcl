# An ordinary configuration, for `provoke fuzz` to start from.
title   = "An IONOS IP block, a location and an image"
nightly = true

provider "ionos-cloud/ionoscloud" {
  version = "6.7.34"
}
