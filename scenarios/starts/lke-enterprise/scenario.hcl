# An ordinary configuration, for `provoke fuzz` to start from.
title   = "An LKE Enterprise cluster and a node pool, on the beta API"
nightly = true

provider "linode/linode" {
  version = "3.13.0"
}
