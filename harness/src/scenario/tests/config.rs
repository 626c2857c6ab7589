use super::{folder, place};
use crate::scenario::{CliName, Config};

fn providers(config: &Config) -> Vec<String> {
    config.providers.iter().map(|(source, constraints)| format!("{source} {constraints}")).collect()
}

const HCL: &str = r#"
terraform {
  required_version = ">= 0.13"
  backend "s3" {}
  required_providers {
    aws   = "~> 3.0"
    cloud = { source = "Ionos-Cloud/ionoscloud", version = ">= 6", configuration_aliases = [cloud.b] }
  }
}
provider "aws" { version = "!= 3.1.0" }
resource "google_container_cluster" "a" { provider = google-beta.west }
resource "ionoscloud_lan" "a" { provider = cloud }
resource "terraform_data" "a" {}
ephemeral "random_password" "a" {}
check "up" {
  data "http" "a" {}
}
variable "size" { default = 1 }
variable "token" { sensitive = true }
module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "5.0.0"
}
"#;

const JSON: &str = r#"{
  "terraform": [{
    "required_version": ">= 0.13",
    "backend": { "s3": {} },
    "required_providers": {
      "//": "a comment",
      "aws": "~> 3.0",
      "cloud": { "source": "Ionos-Cloud/ionoscloud", "version": ">= 6" }
    }
  }],
  "provider": { "aws": [{ "version": "!= 3.1.0" }, { "alias": "b" }] },
  "resource": {
    "google_container_cluster": { "a": { "provider": "google-beta.west" } },
    "ionoscloud_lan": [{ "a": { "provider": "cloud" } }],
    "terraform_data": { "a": {} }
  },
  "ephemeral": { "random_password": { "a": {} } },
  "check": { "up": { "data": { "http": { "a": {} } } } },
  "variable": { "size": { "default": 1 }, "token": { "sensitive": true } },
  "module": { "vpc": { "source": "terraform-aws-modules/vpc/aws", "version": "5.0.0" } }
}"#;

#[test]
fn hcl_and_json_give_the_same_named_and_implied_providers() {
    let config = Config::read(folder(&[("main.tf", HCL)]).path(), None).unwrap();
    assert_eq!(
        providers(&config),
        [
            "hashicorp/aws ~> 3.0, != 3.1.0",
            "hashicorp/google-beta any version",
            "hashicorp/http any version",
            "hashicorp/random any version",
            "ionos-cloud/ionoscloud >= 6",
        ]
    );
    assert_eq!((config.required_version.to_string().as_str(), config.has_backend), (">= 0.13", true));
    assert_eq!(Vec::from_iter(&config.variables), ["size", "token"]);
    assert_eq!(config.remote_modules, [("terraform-aws-modules/vpc/aws".into(), Some("5.0.0".into()))]);
    assert_eq!(Config::read(folder(&[("main.tf.json", JSON)]).path(), None).unwrap(), config);
}

#[test]
fn an_override_file_replaces_what_it_names() {
    let changes = "terraform {\n required_version = \"1.3.9\"\n required_providers { aws = \"3.2.0\" }\n}\n\
                   module \"vpc\" { version = \"6.0.0\" }";
    let config = Config::read(folder(&[("main.tf", HCL), ("a_override.tf", changes)]).path(), None).unwrap();
    assert_eq!(providers(&config)[0], "hashicorp/aws 3.2.0, != 3.1.0");
    assert_eq!(config.required_version.to_string(), "1.3.9");
    assert_eq!(config.remote_modules, [("terraform-aws-modules/vpc/aws".into(), Some("6.0.0".into()))]);
}

#[test]
fn only_opentofu_prefers_a_tofu_file() {
    let dir = folder(&[("main.tf", "provider \"aws\" {}"), ("main.tofu", "provider \"helm\" {}")]);
    let read = |cli| providers(&Config::read_as(cli, dir.path(), None).unwrap());
    assert_eq!(read(CliName::OpenTofu), ["hashicorp/helm any version"]);
    assert_eq!(read(CliName::Terraform), ["hashicorp/aws any version"]);
}

#[test]
fn local_and_installed_modules_add_their_providers() {
    let manifest = r#"{"Modules":[{"Key":"","Dir":"."},{"Key":"r","Dir":".terraform/modules/r/sub"}]}"#;
    let dir = folder(&[
        ("root/main.tf", "module \"a\" { source = \"../shared/a\" }"),
        (
            "root/.terraform.lock.hcl",
            "provider \"registry.opentofu.org/hashicorp/aws\" { version = \"6.46.0\" }",
        ),
        ("shared/a/main.tf", "module \"b\" { source = \"./b\" }\nvariable \"inner\" {}"),
        ("shared/a/b/main.tf", "module \"a\" { source = \"../\" }\ndata \"aws_region\" \"a\" {}"),
        ("installed/modules.json", manifest),
        ("installed/r/sub/main.tf", "resource \"tls_private_key\" \"a\" {}"),
    ]);
    let path = dir.path().canonicalize().unwrap();
    let config = Config::read(&path.join("root"), Some(&path.join("installed"))).unwrap();
    assert_eq!(providers(&config), ["hashicorp/aws any version", "hashicorp/tls any version"]);
    assert_eq!(config.local_modules, [path.join("shared/a"), path.join("shared/a/b")]);
    assert_eq!(Vec::from_iter(config.locked.values()), ["6.46.0"]);
    assert!(config.variables.is_empty() && !config.has_backend);
}

#[test]
fn a_bad_constraint_or_module_is_shown_in_place() {
    for (name, text, underlined) in [
        ("main.tf", "\nprovider \"aws\" { version = \"latest\" }", "\"latest\""),
        ("main.tf", "\nmodule \"a\" { source = \"./gone\" }", "\"./gone\""),
        ("main.tf.json", "{\"terraform\":\n{\"required_version\": \"^1\"}}", "\"^1\""),
    ] {
        let error = Config::read(folder(&[(name, text)]).path(), None).unwrap_err();
        assert_eq!(place(&error), (2, underlined.into()));
    }
}
