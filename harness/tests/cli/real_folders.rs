//! How people connect, run and read their own folders.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use serde_json::json;

use crate::support::{CREATE, EKS_CLUSTER, EMPTY_PREFIX, Folder, ON_AWS, Ran};

const NAMESPACE: &str = "resource \"kubernetes_namespace_v1\" \"a\" {\n  metadata { name = \"a\" }\n}\n";
const KUBERNETES: [&str; 2] = ["--provider", "kubernetes=3.1.0"];

#[test]
fn a_folder_that_says_nothing_of_its_cluster_gets_one_and_so_does_the_scenario_that_init_writes() {
    let folder = Folder::with(&[("main.tf", NAMESPACE)]);
    folder.run(&KUBERNETES).exits(0);
    folder.provoke(&["init", "."]).exits(0);
    folder.run(&KUBERNETES).exits(0);
}

#[test]
fn a_clusters_address_and_a_client_certificate_come_as_variables() {
    let main = r#"
        variable "cluster" { type = map(string) }
        variable "key" {}
        provider "kubernetes" {
          host                   = var.cluster.host
          cluster_ca_certificate = var.cluster.ca
          client_certificate     = var.cluster.certificate
          client_key             = base64decode(var.key)
        }"#;
    let file = r#"cluster = { host = "{cluster.host}", ca = "{cluster.ca_certificate}", certificate = "{cluster.client_certificate}" }"#;
    let folder = Folder::with(&[("a/main.tf", main), ("a/more.tf", NAMESPACE), ("vars", file)]);
    let flags = ["run", "a", "--var-file", "vars", "--var", "key={cluster.client_key_base64}"];
    folder.provoke(&[&flags[..], &KUBERNETES].concat()).exits(0).says("plan: 1 to create");
}

#[test]
fn the_last_flag_wins_and_an_unknown_variable_is_refused() {
    let folder = Folder::with(&[
        ("a/main.tf", "variable \"size\" {}\noutput \"size\" { value = var.size }"),
        ("vars", "size = \"file\""),
    ]);
    let run = |flags: &[&str]| folder.provoke(&[&["run", "a", "-vv"], flags].concat());
    assert_eq!(run(&["--var", "size=flag", "--var-file", "vars"]).exits(0).outputs("size"), ["file"]);
    assert_eq!(run(&["--var-file", "vars", "--var", "size=flag"]).exits(0).outputs("size"), ["flag"]);
    run(&["--var", "sise=1"]).exits(2).says("`size`");
}

fn reading_state(folder: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"{folder}\" {{\nbackend = \"local\"\nconfig = {{ path = \"../{folder}/terraform.tfstate\" }}\n}}\n"
    )
}

#[test]
fn a_sibling_is_applied_on_its_own_providers_and_its_cluster_is_there() {
    let on =
        |version| format!("terraform {{\nrequired_providers {{ aws = {{ version = \"{version}\" }} }}\n}}\n");
    let reader = r#"
        provider "aws" { region = "us-east-1" }
        data "aws_eks_cluster" "main" { name = data.terraform_remote_state.cluster.outputs.name }
        output "role" { value = data.aws_eks_cluster.main.role_arn }"#;
    let folder = Folder::with(&[
        (
            "cluster/main.tf",
            &[&on("3.22.0"), EKS_CLUSTER, "output \"name\" { value = aws_eks_cluster.main.name }"].concat(),
        ),
        ("app/main.tf", &[&on("6.46.0"), &reading_state("cluster"), reader].concat()),
    ]);
    let before = folder.contents();
    let ran = folder.provoke(&["run", "app", "-vv"]).exits(0).never_says("presumed");
    assert_eq!(ran.outputs("role"), ["arn:aws:iam::123456789012:role/eks"]);
    assert_eq!(folder.contents(), before);
}

#[test]
fn a_sibling_gets_the_flags_that_it_has_no_value_of_its_own_for() {
    let sibling =
        "variable \"name\" {}\nvariable \"size\" {}\noutput \"both\" { value = \"${var.name} ${var.size}\" }";
    let own =
        "variable \"name\" {}\noutput \"seen\" { value = data.terraform_remote_state.net.outputs.both }";
    let folder = Folder::with(&[
        ("net/main.tf", sibling),
        ("net/terraform.tfvars", "name = \"net\""),
        ("app/main.tf", &[&reading_state("net"), own].concat()),
    ]);
    let run = |flags: &[&str]| folder.provoke(&[&["run", "app", "-vv", "--var", "name=app"], flags].concat());
    run(&[]).exits(2).says("cannot apply ../net").says("size");
    assert_eq!(run(&["--var", "size=2"]).exits(0).outputs("seen"), ["net 2"]);
}

#[test]
fn a_bundle_has_all_that_the_folder_reads_from_above_and_none_of_its_secrets() {
    let main = r#"
        variable "password" { sensitive = true }
        variable "stage" { default = "dev" }
        locals {
          all = [
            data.terraform_remote_state.kept.outputs.name, data.terraform_remote_state.made.outputs.name,
            file("${path.module}/../../settings/${var.stage}.txt"), file("~/.ssh/id_rsa.pub"),
            data.terraform_remote_state.kept.outputs.other, data.terraform_remote_state.old.outputs.db_password,
          ]
        }
        output "seen" { value = join(" ", slice(local.all, 0, 3)) }"#;
    let state = json!({"outputs": {
        "name": {"value": "kept", "type": "string"},
        "other": {"value": "Zq-output", "type": "string", "sensitive": true},
        "db_password": {"value": "Zq-unmarked", "type": "string"},
        "spare": {"value": "Zq-spare", "type": "string"},
    }, "resources": ["Zq-resource"]});
    let folder = Folder::with(&[
        ("r/.git/HEAD", ""),
        ("r/settings/dev.txt", "above"),
        ("r/settings/prod.txt", "Zq-prod"),
        ("r/unread.txt", "Zq-unread"),
        ("r/live/app/unused.tfvars", "stage = \"../../unread.txt\""),
        ("r/live/old/old.tfstate", &state.to_string()),
        ("r/live/app/old.tf", &reading_state("old").replace("terraform.tfstate", "old.tfstate")),
        ("r/live/kept/terraform.tfstate", &state.to_string()),
        ("r/live/made/main.tf", "output \"name\" { value = file(\"../../made.txt\") }"),
        ("r/made.txt", "made"),
        (
            "r/live/app/main.tf",
            &[&reading_state("kept"), &reading_state("made"), EMPTY_PREFIX, main].concat(),
        ),
    ]);
    let flags = [
        "--var",
        "password=Zq-flag-value",
        "--provider",
        "random=3.7.2",
        "--shrink-time",
        "0s",
        "--runs",
        "1",
    ];
    folder
        .provoke(&[&["report", "r/live/app", "--out", "bundle"], &flags[..]].concat())
        .exits(0)
        .never_says("Zq-");
    std::fs::remove_dir_all(folder.path().join("r")).unwrap();
    for (path, bytes) in folder.contents() {
        assert!(!String::from_utf8_lossy(&bytes.unwrap_or_default()).contains("Zq-"), "{}", path.display());
    }
    folder.provoke(&["run", "bundle/scenario", "-vv"]).exits(0).says("seen = \"xxx");
}

#[test]
fn all_missing_releases_are_named_at_once_and_the_nearest_can_be_taken() {
    let main = "terraform {\nrequired_providers {\nnull = { version = \"3.3.99\" }\nrandom = { version = \"3.7.99\" }\n}\n}";
    let folder = Folder::with(&[("main.tf", main)]);
    folder.run(&[]).exits(3).says("null (3.3.99)").says("random (3.7.99)").says("--nearest");
    let ran = folder.run(&["--nearest"]).exits(0);
    assert_eq!(
        ran.scenario()["warnings"][1],
        "hashicorp/random 3.7.2 stands in for 3.7.99, which cannot be had"
    );
}

#[test]
fn each_step_has_its_plan_and_an_error_its_place() {
    let main = r#"variable "n" { default = 0 }
        resource "terraform_data" "changed" { input = var.n }
        resource "random_pet" "replaced" { length = var.n + 1 }
        resource "random_pet" "only" { for_each = toset(["n${var.n}"]) }
        output "last" { value = ["a", "b"][var.n] }"#;
    let step = |n| format!("step \"{n}\" {{\ncommand = \"apply\"\nvariables = {{ n = {n} }}\n}}");
    let steps = [crate::support::ON_RANDOM, CREATE, &step(0), &step(1), &step(2)];
    let folder = Folder::scenario(main, &steps);
    let ran = folder
        .run(&[])
        .exits(1)
        .says("plan: 1 to create, 1 to update, 1 to replace, 1 to delete")
        .says("on main.tf line 5");
    assert_eq!(ran.step("0")["plan"], json!(["no changes"]));
    let changes = [
        "delete random_pet.only[\"n0\"]",
        "create random_pet.only[\"n1\"]",
        "replace random_pet.replaced: length",
        "update terraform_data.changed: input, output",
    ];
    assert_eq!(ran.step("1")["plan"], json!(changes));
    assert_eq!(ran.step("2")["error_places"], json!(["main.tf line 5"]));

    let old =
        Folder::scenario(&main.replace("resource \"terraform_data\"", "#"), &[steps[0], CREATE, &step(1)]);
    let plan = old.run(&["--cli", "terraform=0.13.7"]).exits(0).step("1")["plan"].take();
    assert_eq!(plan, json!([changes[0], changes[1], "replace random_pet.replaced"]));
}

#[test]
fn state_whose_objects_are_all_gone_gets_a_warning() {
    let instance = json!({"attributes": {"id": "main", "name": "main"}});
    let provider = "provider[\"registry.opentofu.org/hashicorp/aws\"]";
    let cluster = json!({"mode": "managed", "type": "aws_eks_cluster", "name": "main", "provider": provider, "instances": [instance]});
    let folder = Folder::scenario(
        EKS_CLUSTER,
        &["state = \"old.json\"", ON_AWS, CREATE, "step \"plan\" { command = \"plan\" }"],
    );
    folder.write("old.json", json!({"version": 4, "serial": 1, "resources": [cluster]}).to_string());
    let ran = folder.run(&[]).exits(0).says("warning: step \"create\" finds none of its state's objects");
    assert_eq!(ran.scenario()["warnings"].as_array().unwrap().len(), 1);
}

/// Serves the files of a folder until the tests end, and gives its URL.
fn serve(folder: &Folder) -> String {
    let (listener, root) = (TcpListener::bind("127.0.0.1:0").unwrap(), folder.path().to_owned());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head = Vec::from_iter(
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()),
            );
            let body = std::fs::read(root.join(&head[0].split(' ').nth(1).unwrap()[1..]));
            let (status, body) = body.map_or((404, Vec::new()), |body| (200, body));
            write!(
                stream,
                "HTTP/1.1 {status} \r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
                body.len()
            )
            .unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    url
}

#[test]
fn charts_are_fetched_beforehand_and_then_kept() {
    let index = "apiVersion: v1\nentries:\n  unused:\n  - {version: 1.0.0, urls: [none.tgz]}\n  web:\n";
    let (repository, mut index) = (Folder::with(&[]), index.to_string());
    for version in ["2.0.0", "1.1.0"] {
        repository.write("web/Chart.yaml", format!("apiVersion: v2\nname: web\nversion: {version}\n"));
        let mut tar = Command::new("tar");
        Ran::of(
            tar.args(["czf", &format!("{version}.tgz"), "web/Chart.yaml"]).current_dir(repository.path()),
        )
        .exits(0);
        index += &format!("  - version: {version}\n    urls: [../{version}.tgz]\n");
    }
    repository.write("stable/index.yaml", index);
    let main = r#"
        resource "helm_release" "all" {
          for_each   = { newest = null, pinned = "1.1.0" }
          name       = each.key
          repository = "URL/stable"
          chart      = "web"
          version    = each.value
        }
        output "versions" { value = join(" ", values(helm_release.all)[*].metadata.version) }"#;
    let scenario = "format = 2\ntitle = \"t\"\nenv = { KUBE_CONFIG_PATH = \"~/.kube/config\" }\ncluster {}\nprovider \"helm\" { version = \"3.1.2\" }";
    let folder = Folder::scenario(&main.replace("URL", &serve(&repository)), &[scenario, CREATE]);
    assert_eq!(folder.run(&["-vv"]).exits(0).outputs("versions"), ["2.0.0 1.1.0"]);
    drop(repository);
    Ran::of(folder.command(&["run", "."]).env("PROVOKE_OFFLINE", "1")).exits(0);
    folder.run(&[]).exits(1).says("could not be fetched beforehand: the server answered 404");
}
