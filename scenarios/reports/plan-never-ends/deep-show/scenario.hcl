# No provider is at fault here. Terraform 0.13 takes nearly twice as long to write a plan as JSON for each level
# of nesting. It burns CPU and makes no request. The later release is one that is known to be good, and not the
# first.
title = "Terraform 0.13 never finishes showing a deeply nested plan"

cli "terraform" {
  version  = "0.13.7"
  fixed_in = "1.15.5"
}

step "show" {
  command = "show"

  budget { stop_after_real_time = "20s" }

  expect "stall" { matches = "the CLI makes no request" }
}
