# An ordinary configuration, for `provoke fuzz` to start from.
title   = "An LKE node pool"
nightly = true

provider "linode/linode" {
  version = "3.13.0"
}
