format      = 2
title       = "A branch policy that is there already is answered with a 303, and the create crashes"
report      = "https://github.com/integrations/terraform-provider-github/issues/1900"
conventions = true

provider "integrations/github" { version = "5.45.0" }

# The client follows it to the list of policies, and takes that for the new policy.
stub {
  request = "POST /repos/*/*/environments/*/deployment-branch-policies"
  status  = 303
  headers = { Location = "/repos/example/shop/environments/live/deployment-branch-policies" }
}

step "create" {
  command = "apply"

  expect "panic" { matches = "resourceGithubRepositoryDeploymentBranchPolicyCreate" }
}
