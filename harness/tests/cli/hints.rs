//! Each hint, given and then followed.

use crate::support::{CREATE, EKS_CLUSTER, Folder, ON_AWS, Ran};

const BARE: &str = "title = \"A test\"";
const FORMAT_2: &str = "format = 2";
const ON_KUBERNETES: &str = "provider \"kubernetes\" { version = \"3.1.0\" }";
const NAMESPACE: &str = "resource \"kubernetes_namespace_v1\" \"a\" {\n  metadata { name = \"a\" }\n}\n";
const CREATE_AFTER_BASE: &str = "step \"create\" {\ncommand = \"apply\"\noutside { config = \"base\" }\n}";

/// The run must fail with a hint that has these words. Gives the lines that follow the hint's first.
#[track_caller]
fn hinted(folder: &Folder, words: &str) -> String {
    let ran = Ran::of(folder.command(&["run", "."]).env("PROVOKE_MOTO", "off")).exits(1);
    let mut lines =
        ran.stdout.lines().skip_while(|line| !(line.starts_with("  hint: ") && line.contains(words)));
    assert!(lines.next().is_some(), "no hint has {words:?}:\n{}", ran.text());
    lines.take_while(|line| !line.contains("run it again")).map(|line| format!("{line}\n")).collect()
}

#[track_caller]
fn is_met_with(folder: &Folder, file: &str, parts: &[&str]) {
    folder.write(file, parts.join("\n"));
    Ran::of(folder.command(&["run", "."]).env("PROVOKE_MOTO", "off")).exits(0);
}

#[test]
fn a_required_variable_is_given_by_a_flag() {
    let folder = Folder::with(&[("main.tf", "variable \"a\" {}")]);
    hinted(&folder, "--var NAME=VALUE");
    folder.run(&["--var", "a=1"]).exits(0);
}

#[test]
fn a_file_from_elsewhere_is_linked_in() {
    let elsewhere = Folder::with(&[("a.txt", "a")]);
    let (path, main) = (elsewhere.path().join("a.txt"), "output \"a\" { value = file(\"PATH\") }");
    let folder = Folder::with(&[("main.tf", &main.replace("PATH", path.to_str().unwrap()))]);
    hinted(&folder, "link the file");
    std::os::unix::fs::symlink(path, folder.path().join("a.txt")).unwrap();
    is_met_with(&folder, "main.tf", &[&main.replace("PATH", "a.txt")]);
}

#[test]
fn a_forbidden_destroy_is_a_warning_in_a_plain_folder_and_is_left_out_of_a_scenario() {
    let folder = Folder::with(&[(
        "main.tf",
        "resource \"terraform_data\" \"a\" {\nlifecycle { prevent_destroy = true }\n}",
    )]);
    folder.run(&[]).exits(0).says("warning: the configuration protects some of its resources");
    folder.provoke(&["init", "."]).exits(0);
    hinted(&folder, "leave the step out");
    is_met_with(
        &folder,
        "scenario.hcl",
        &[folder.read("scenario.hcl").split("step \"destroy\"").next().unwrap()],
    );
}

#[test]
fn remote_state_comes_from_a_folder_of_outputs() {
    let main = r#"
        data "terraform_remote_state" "network" {
          backend = "s3"
          config  = { bucket = "state", key = "live", region = "us-east-1" }
        }
        output "id" { value = data.terraform_remote_state.network.outputs.id }"#;
    let folder = Folder::with(&[("main.tf", main), ("base/main.tf", "output \"id\" { value = \"a\" }")]);
    hinted(&folder, "outside { config");
    is_met_with(&folder, "scenario.hcl", &[FORMAT_2, BARE, CREATE_AFTER_BASE]);
    folder.write("scenario.hcl", [BARE, CREATE_AFTER_BASE].join("\n"));
    folder.run(&[]).exits(2).says("add `format = 2`");
}

#[test]
fn the_mocks_account_is_allowed() {
    let main = |id: &str| {
        EKS_CLUSTER
            .replace("{ region = \"us-east-1\" }", &format!("{{\nallowed_account_ids = [\"{id}\"]\n}}"))
    };
    for release in ["3.22.0", "6.46.0"] {
        let folder = Folder::scenario(&main("210987654321"), &[&ON_AWS.replace("3.22.0", release), CREATE]);
        hinted(&folder, "add 123456789012 to `allowed_account_ids`");
        is_met_with(&folder, "main.tf", &[&main("123456789012")]);
    }
}

#[test]
fn a_cluster_is_looked_up_in_format_2_or_made_outside() {
    let folder = Folder::scenario(
        "provider \"aws\" {}\ndata \"aws_eks_cluster\" \"a\" { name = \"main\" }",
        &[ON_AWS, CREATE],
    );
    hinted(&folder, "the mock starts empty");
    is_met_with(&folder, "scenario.hcl", &[FORMAT_2, ON_AWS, CREATE]);
    folder.write("base/main.tf", EKS_CLUSTER);
    is_met_with(&folder, "scenario.hcl", &[FORMAT_2, "presume = false", ON_AWS, CREATE_AFTER_BASE]);
}

#[test]
fn a_chart_is_named_by_its_path() {
    let main = |source: &str| {
        let provider = "provider \"helm\" { kubernetes = { config_path = \"~/.kube/config\" } }";
        format!("{provider}\nresource \"helm_release\" \"a\" {{\nname = \"a\"\n{source}\n}}")
    };
    let folder =
        Folder::scenario("", &[BARE, "cluster {}\nprovider \"helm\" { version = \"3.1.2\" }", CREATE]);
    for repository in ["https://charts.test", "oci://charts.test/a"] {
        folder.write("main.tf", main(&format!("repository = \"{repository}\"\nchart = \"web\"")));
        hinted(&folder, "helm pull --untar");
    }
    folder.write("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
    is_met_with(&folder, "main.tf", &[&main("chart = \"./web\"")]);
}

#[test]
fn what_a_cloud_installs_comes_with_format_2() {
    let patch = r#"
        provider "kubernetes" {
          host                   = aws_eks_cluster.main.endpoint
          cluster_ca_certificate = base64decode(aws_eks_cluster.main.certificate_authority[0].data)
          token                  = "a"
        }
        resource "kubernetes_annotations" "a" {
          api_version = "storage.k8s.io/v1"
          kind        = "StorageClass"
          annotations = { a = "b" }
          metadata { name = "gp2" }
        }"#;
    let folder = Folder::scenario(&[EKS_CLUSTER, patch].concat(), &[ON_AWS, ON_KUBERNETES, CREATE]);
    hinted(&folder, "what their cloud installs");
    is_met_with(&folder, "scenario.hcl", &[FORMAT_2, ON_AWS, ON_KUBERNETES, CREATE]);
}

#[test]
fn a_context_and_a_profile_are_written_whole() {
    let context =
        "provider \"kubernetes\" {\nconfig_path = \"~/.kube/config\"\nconfig_context = \"NAME\"\n}\n";
    let profile = EKS_CLUSTER.replace("region = \"us-east-1\"", "profile = \"NAME\"");
    let on_aws = "provider \"aws\" { version = \"6.46.0\" }";
    for (main, on, words) in [
        ([context, NAMESPACE].concat(), ["cluster {}", ON_KUBERNETES], "the context's name"),
        (profile, ["", on_aws], "the profile's name"),
    ] {
        let folder = Folder::scenario(
            &main.replace("NAME", "${terraform.workspace}-admin"),
            &[BARE, on[0], on[1], CREATE],
        );
        hinted(&folder, words);
        is_met_with(&folder, "main.tf", &[&main.replace("NAME", "default-admin")]);
    }
}

#[test]
fn a_workspace_is_chosen_for_every_step() {
    let folder = Folder::with(&[("main.tf", "output \"a\" { value = { prod = 1 }[terraform.workspace] }")]);
    hinted(&folder, "TF_WORKSPACE");
    is_met_with(&folder, "scenario.hcl", &[FORMAT_2, BARE, "env = { TF_WORKSPACE = \"prod\" }"]);
}

#[test]
fn a_provider_with_no_settings_is_led_to_the_cluster() {
    let manifest = r#"resource "kubernetes_manifest" "a" {
        manifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = "a" } }
    }"#;
    for (main, cluster) in [(NAMESPACE, "cluster {}"), (manifest, "")] {
        let folder = Folder::scenario(main, &[BARE, ON_KUBERNETES, cluster, CREATE]);
        let lines = hinted(&folder, "your kubeconfig");
        is_met_with(&folder, "scenario.hcl", &[BARE, ON_KUBERNETES, &lines, CREATE]);
    }
}

#[test]
fn a_gap_is_filled_by_the_stub_that_is_offered() {
    let main = "provider \"aws\" {}\ndata \"aws_ssm_parameter\" \"a\" { name = \"a\" }";
    let folder = Folder::scenario(main, &[ON_AWS, CREATE]);
    let stub = hinted(&folder, "answer it in scenario.hcl")
        .replace("{}", "{ Parameter = { Name = \"a\", Value = \"b\" } }");
    is_met_with(&folder, "scenario.hcl", &[ON_AWS, &stub, CREATE]);
}

#[test]
fn a_profile_is_no_reason_to_write_a_credentials_file_that_does_not_parse() {
    let main = [EKS_CLUSTER, "# profile\nlocals { parts = split(\":\", \"a:b\") }"].concat();
    Folder::scenario(&main, &[&ON_AWS.replace("3.22.0", "6.46.0"), CREATE]).run(&[]).exits(0);
}
