provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_validating_webhook_configuration_v1" "main" {
  metadata {
    name = "app"
  }
  webhook {
    name                      = "policy.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      service {
        name      = "policy"
        namespace = "default"
      }
    }
    rule {
      api_groups   = ["apps"]
      api_versions = ["v1"]
      operations   = ["CREATE"]
      resources    = ["deployments"]
    }
  }
}

resource "kubernetes_mutating_webhook_configuration_v1" "main" {
  metadata {
    name = "app"
  }
  webhook {
    name                      = "policy.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      service {
        name      = "policy"
        namespace = "default"
      }
    }
    rule {
      api_groups   = ["apps"]
      api_versions = ["v1"]
      operations   = ["CREATE"]
      resources    = ["deployments"]
    }
  }
}

resource "kubernetes_api_service_v1" "main" {
  metadata {
    name = "v1.example.com"
  }
  spec {
    group                  = "example.com"
    version                = "v1"
    group_priority_minimum = 100
    version_priority       = 1
  }
}

data "kubernetes_mutating_webhook_configuration_v1" "main" {
  metadata {
    name = kubernetes_mutating_webhook_configuration_v1.main.metadata[0].name
  }
}

resource "kubernetes_validating_admission_policy_v1" "main" {
  metadata = { name = "app" }

  spec = {
    failure_policy    = "Fail"
    audit_annotations = [{ key = "size", value_expression = "'checked'" }]
    validations       = [{ expression = "object.spec.replicas < 9", message = "Too many replicas." }]

    match_constraints = {
      resource_rules = [{
        api_groups   = ["apps"]
        api_versions = ["v1"]
        operations   = ["CREATE"]
        resources    = ["statefulsets"]
      }]
    }
  }
}
