# An ordinary configuration, for `provoke fuzz` to start from.
title   = "LKE's data sources, and the Linodes behind the nodes"
nightly = true

provider "linode/linode" {
  version = "3.13.0"
}
