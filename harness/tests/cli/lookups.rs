//! What a data source finds that the configuration does not make.

use serde_json::json;

use crate::support::{CREATE, Folder};

const ON_AWS: &str = "format = 2\ntitle = \"A test\"\nprovider \"hashicorp/aws\" { version = \"6.46.0\" }";

const AWS: &str = r#"
provider "aws" { region = "eu-west-1" }
data "aws_eks_cluster" "prod" { name = "prod" }
data "aws_vpc" "shared" { tags = { Name = "shared" } }
data "aws_subnets" "private" {
  filter {
    name   = "vpc-id"
    values = [data.aws_vpc.shared.id]
  }
}
data "aws_subnet" "each" {
  count = 3
  id    = data.aws_subnets.private.ids[count.index]
}
data "aws_route53_zone" "all" {
  for_each = toset(["example.com", "example.org"])
  name     = each.key
}
data "aws_ami" "newest" {
  owners      = ["amazon"]
  name_regex  = "^al2023-ami-2023.*-x86_64"
  most_recent = true
}
data "aws_iam_role" "nodes" { name = "nodes" }
resource "aws_eks_node_group" "more" {
  cluster_name  = data.aws_eks_cluster.prod.name
  node_role_arn = data.aws_iam_role.nodes.arn
  subnet_ids    = data.aws_subnets.private.ids
  scaling_config {
    min_size     = 1
    desired_size = 1
    max_size     = 1
  }
}
output "seen" {
  value = join(" ", concat(
    [data.aws_eks_cluster.prod.status, data.aws_vpc.shared.cidr_block, data.aws_iam_role.nodes.arn],
    sort(data.aws_subnet.each[*].availability_zone),
    values(data.aws_route53_zone.all)[*].name,
  ))
}
"#;

#[test]
fn a_cluster_a_network_and_a_zone_on_aws_are_made_up_once_and_the_run_says_so() {
    let folder = Folder::scenario(AWS, &[ON_AWS]);
    let ran = folder.run(&["-vv"]).exits(0).says("presumed to exist: aws_eks_cluster \"prod\"");
    let role = "arn:aws:iam::123456789012:role/nodes";
    let seen = format!("ACTIVE 10.0.0.0/16 {role} eu-west-1a eu-west-1b eu-west-1c example.com example.org");
    assert_eq!(ran.outputs("seen"), [seen]);
    assert!(ran.step("apply")["presumed"].as_array().unwrap().contains(&"aws_vpc".into()));
    assert_eq!(
        [&ran.step("plan")["presumed"], &ran.step("plan")["plan"]],
        [&json!([]), &json!(["no changes"])]
    );
}

#[test]
fn a_lookup_works_without_the_tap_and_fails_where_the_scenario_forbids_presuming() {
    let main = "provider \"aws\" { region = \"eu-west-1\" }\ndata \"aws_vpc\" \"a\" { id = \"vpc-1\" }";
    Folder::scenario(main, &[ON_AWS, CREATE]).run(&["--plain"]).exits(0);
    Folder::scenario(main, &[ON_AWS, "presume = false", CREATE])
        .run(&[])
        .exits(1)
        .says("no matching EC2 VPC");
}

const GOOGLE: &str = r#"
provider "google" { region = "europe-west4" }
data "google_container_cluster" "prod" {
  name     = "prod"
  location = "europe-west4"
}
data "google_compute_network" "shared" { name = "shared" }
data "google_dns_managed_zone" "public" { name = "public" }
data "google_client_config" "own" {}
provider "kubernetes" {
  host                   = "https://${data.google_container_cluster.prod.endpoint}"
  cluster_ca_certificate = base64decode(data.google_container_cluster.prod.master_auth[0].cluster_ca_certificate)
  token                  = data.google_client_config.own.access_token
}
data "kubernetes_storage_class_v1" "usual" {
  metadata { name = "standard-rwo" }
}
output "seen" { value = "${data.google_compute_network.shared.id} ${data.kubernetes_storage_class_v1.usual.storage_provisioner}" }
"#;

#[test]
fn a_cluster_on_google_is_made_up_with_what_gke_installs() {
    let versions =
        "provider \"google\" { version = \"7.33.0\" }\nprovider \"kubernetes\" { version = \"3.1.0\" }";
    let ran = Folder::scenario(GOOGLE, &["format = 2\ntitle = \"A test\"", versions, CREATE])
        .run(&["-vv"])
        .exits(0);
    assert_eq!(ran.outputs("seen"), ["projects/provoke/global/networks/shared pd.csi.storage.gke.io"]);
    assert_eq!(ran.step("create")["presumed"].as_array().unwrap().len(), 3);
}
