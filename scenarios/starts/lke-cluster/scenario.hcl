# An ordinary configuration, for `provoke fuzz` to start from.
title   = "An LKE cluster, its region and its type"
nightly = true

provider "linode/linode" {
  version = "3.13.0"
}
