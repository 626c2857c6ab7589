# An ordinary configuration, for `provoke fuzz` to start from.
title   = "A helm release of a local chart, and its template"
nightly = true

provider "hashicorp/helm" {
  version = "3.1.2"
}

cluster {}
