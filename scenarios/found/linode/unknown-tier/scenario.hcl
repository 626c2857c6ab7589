# The check of the plan reads the tier as a string without asking whether it is known.
title   = "A tier that is unknown until apply crashes the provider"
nightly = true

provider "linode/linode" {
  version = "3.13.0"
}

step "plan" {
  command = "plan"

  expect "panic" {
    matches = "explicit panic in lke.customDiffValidatePoolForStandardTier"
  }
}
