# Cause: newer clusters report ALL_OBJECTS_ENCRYPTION_ENABLED when they were asked for ENCRYPTED, and the
# provider compares the two as strings.
# Cure: 7.33.0 takes them for the same.
title   = "database_encryption shows a diff on every plan"
report  = "https://github.com/hashicorp/terraform-provider-google/pull/27040"
nightly = true

provider "hashicorp/google" {
  version  = "7.26.0"
  fixed_in = "7.33.0"
}

step "create" { command = "apply" }

step "plan" {
  command = "plan"

  expect "perpetual-diff" { matches = "database_encryption" }
}
