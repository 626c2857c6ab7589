locals {
  account = "deployer@example-project.iam.gserviceaccount.com"
}

resource "tls_private_key" "throwaway" {
  algorithm = "RSA"
}

provider "google" {
  project = "example-project"
  credentials = jsonencode({
    type         = "service_account"
    client_email = local.account
    private_key  = tls_private_key.throwaway.private_key_pem_pkcs8
    token_uri    = "https://oauth2.googleapis.com/token"
  })
}

data "google_client_openid_userinfo" "me" {
  lifecycle {
    postcondition {
      condition     = self.email == local.account
      error_message = "The provider did not sign in with the key."
    }
  }
}

resource "google_container_cluster" "main" {
  name                = "main"
  location            = "us-central1"
  enable_autopilot    = true
  deletion_protection = false
}
