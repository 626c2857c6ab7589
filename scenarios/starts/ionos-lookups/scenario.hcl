# An ordinary configuration, for `provoke fuzz` to start from.
title   = "An IONOS LAN, and the data sources"
nightly = true

provider "ionos-cloud/ionoscloud" {
  version = "6.7.34"
}
