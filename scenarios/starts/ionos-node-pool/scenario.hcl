# An ordinary configuration, for `provoke fuzz` to start from.
title   = "An IONOS cluster with a node pool"
nightly = true

provider "ionos-cloud/ionoscloud" {
  version = "6.7.34"
}
