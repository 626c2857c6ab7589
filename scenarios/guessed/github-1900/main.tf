terraform {
  required_providers {
    github = { source = "integrations/github" }
  }
}

provider "github" {
  owner = "example"
  token = "provoke-fake-token"
}

resource "github_repository_deployment_branch_policy" "release" {
  repository       = "shop"
  environment_name = "live"
  name             = "release"
}
