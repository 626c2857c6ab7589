//! Real providers whose APIs nothing describes.

use serde_json::{Value, json};

use crate::support::{Folder, Ran};

const GITHUB: &str = "github=5.45.0";
/// It was built with Go 1.14, which passes arguments on the stack.
const DIGITALOCEAN: &str = "digitalocean=1.20.0";

fn fuzz(folder: &Folder, provider: &str, flags: &[&str]) -> Ran {
    folder
        .provoke(&[&["fuzz", "--provider", provider, "--json", "--jobs", "1", "--seed", "1"], flags].concat())
}

fn reaches(ran: Ran) -> Vec<String> {
    let types = ran.exits(0).json()["types"].take();
    types.as_array().unwrap().iter().map(|it| it["reach"].as_str().unwrap().into()).collect()
}

/// What the corpus has of an operation.
fn learnt(folder: &Folder, operation: &str) -> Value {
    let files =
        folder.contents().into_iter().filter(|(path, _)| path.parent().unwrap().ends_with("corpus/shapes"));
    let mut all = files.map(|(_, bytes)| {
        serde_json::from_slice::<Value>(&bytes.unwrap()).unwrap()["operations"][operation].take()
    });
    all.find(|it| !it.is_null()).unwrap_or_else(|| panic!("nothing is learnt of {operation}"))
}

#[test]
fn a_cluster_and_its_node_pool_settle_on_azure() {
    let flags = [
        "--survey",
        "--types",
        "azurerm_kubernetes_cluster",
        "--types",
        "azurerm_kubernetes_cluster_node_pool",
    ];
    assert_eq!(reaches(fuzz(&Folder::with(&[]), "azurerm=3.57.0", &flags)), ["settled"; 4]);
}

#[test]
fn a_crash_that_needs_a_shape_is_found_and_its_scenario_holds_the_shape() {
    let folder = Folder::with(&[]);
    let flags = [
        "--types",
        "data.azurerm_kubernetes_cluster",
        "--hunt",
        "DataSourceStorageProfile",
        "--corpus",
        "corpus",
    ];
    let finding = fuzz(&folder, "azurerm=3.57.0", &flags).exits(1).json()["findings"][0].take();
    assert!(finding["trigger"].as_str().unwrap().contains("$.properties.storageProfile"), "{finding}");
    let said =
        ["confirmed", "guessed", "described", "derived_cloud", "likelihood"].map(|it| finding[it].clone());
    assert_eq!(json!(said), json!([true, true, false, "REST API", "optional"]));

    let scenario =
        format!("provoke-out/{}", finding["scenario"].as_str().unwrap().trim_start_matches("provoke-out/"));
    assert!(folder.read(&format!("{scenario}/shapes.json")).contains("diskCSIDriver"));
    folder.provoke(&["run", &scenario, "--plain"]).exits(0).says("cloud: a guess from REST's conventions");
    folder.provoke(&["run", &scenario, "--fixed", "--provider", "azurerm=3.58.0"]).exits(0);
    folder.provoke(&["report", &scenario, "--out", "bundle", "--shrink-time", "0s"]).exits(0);
    assert!(folder.read("bundle/report.md").contains("The API was a guess"));
    folder.provoke(&["run", "bundle/scenario"]).exits(0);

    // With no shapes from the corpus, the known finding's fault would meet another reply.
    let again = ["--types", "data.azurerm_kubernetes_cluster", "--corpus", "corpus", "--cases", "1"];
    let summary = fuzz(&folder, "azurerm=3.57.0", &again).exits(0).json();
    assert_eq!(
        [&summary["findings"][0]["site"], &summary["findings"][0]["new"]],
        [&finding["site"], &json!(false)]
    );
}

#[test]
fn shapes_are_read_from_an_old_build_and_a_corrupt_one_is_learnt_again() {
    let (folder, flags) =
        (Folder::with(&[]), ["--survey", "--types", "digitalocean_ssh_key", "--corpus", "corpus"]);
    for is_corrupt in [false, true] {
        let ran = fuzz(&folder, DIGITALOCEAN, &flags);
        assert_eq!(ran.text().contains("is corrupt"), is_corrupt);
        assert_eq!(reaches(ran), ["settled"; 2]);
        let known = learnt(&folder, "POST /v2/account/keys");
        let key = &known["types"][known["reply"]["ssh_key"].as_str().unwrap()];
        assert_eq!(
            *key,
            json!({"id": "integer", "name": "string", "fingerprint": "string", "public_key": "string"})
        );
        for (path, _) in
            folder.contents().iter().filter(|(path, _)| path.parent().unwrap().ends_with("corpus/shapes"))
        {
            std::fs::write(path, "{").unwrap();
        }
    }
}

#[test]
fn a_crash_before_the_first_write_is_the_configurations() {
    let flags = ["--types", "azurerm_kubernetes_cluster", "--only", "configs", "--hunt", "expand"];
    let finding = fuzz(&Folder::with(&[]), "azurerm=3.57.0", &flags).exits(1).json()["findings"][0].take();
    assert_eq!([&finding["likelihood"], &finding["belief"]], ["certain", "no-fault"], "{finding}");
}

#[test]
fn a_finding_confirms_on_a_provider_that_logs_in_during_its_first_resource() {
    let flags = ["--types", "vault_azure_auth_backend_role", "--only", "configs", "--hunt", "assertion"];
    let finding = fuzz(&Folder::with(&[]), "vault=5.9.0", &flags).exits(1).json()["findings"][0].take();
    assert_eq!(finding["confirmed"], true, "{finding}");
}

#[test]
fn a_provider_block_takes_the_place_of_the_guesses_and_a_refused_one_says_why() {
    let folder = Folder::with(&[
        ("good.tf", "provider \"github\" {\n  owner = \"acme\"\n  token = \"fake\"\n}\n"),
        ("bad.tf", "provider \"github\" {\n  app_auth {}\n}\n"),
    ]);
    let flags = |file| ["--survey", "--types", "github_team", "--provider-block", file];
    assert_eq!(reaches(fuzz(&folder, GITHUB, &flags("good.tf"))).len(), 2);
    learnt(&folder, "POST /orgs/acme/teams");
    fuzz(&folder, GITHUB, &flags("bad.tf")).exits(2).says("github refuses the settings in bad.tf");
}

#[test]
fn no_value_of_a_provider_block_is_in_the_report_of_a_family() {
    let block = "provider \"github\" {\n  owner = \"zqowner\"\n  token = \"Zq8f3k2m9x7w1v5t\"\n}\n";
    let folder = Folder::with(&[("block.tf", block)]);
    let types = ["--types", "github_organization_webhook", "--types", "github_repository_webhook"];
    let flags = ["--provider-block", "block.tf", "--only", "configs", "--cases", "60"];
    fuzz(&folder, GITHUB, &[&types[..], &flags].concat()).exits(1);
    let flags = ["--family", "empty-value", "--shrink-time", "0s", "--out", "bundle"];
    folder.provoke(&[&["report", "provoke-out"], &flags[..]].concat()).exits(0);
    let files = Vec::from_iter(
        folder.contents().into_iter().filter(|(path, _)| path.starts_with(folder.path().join("bundle"))),
    );
    assert!(files.iter().filter(|(path, _)| path.ends_with("main.tf")).count() > 2);
    let is_shapes = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains("\"GET /orgs/");
    assert!(
        files.iter().any(|(path, bytes)| path.parent().unwrap().ends_with("scenario")
            && bytes.as_ref().is_some_and(is_shapes))
    );
    for (path, bytes) in files {
        let text = String::from_utf8_lossy(&bytes.unwrap_or_default()).to_lowercase();
        assert!(!text.contains("zqowner") && !text.contains("zq8f3k"), "{}", path.display());
    }
}

#[test]
fn a_scenario_gets_conventions_only_if_it_asks() {
    let main = "terraform {\n required_providers {\n digitalocean = { source = \"digitalocean/digitalocean\" }\n }\n}\n\
                resource \"digitalocean_tag\" \"a\" { name = \"a\" }\n";
    let run = |settings: &str| {
        let head = "title = \"A test\"\nprovider \"digitalocean/digitalocean\" { version = \"1.20.0\" }";
        let folder = Folder::scenario(main, &[settings, head]);
        folder.write("shapes.json", r#"{"format": 1, "operations": {"GET /v2/tags/*": {"reply": "tag"}}}"#);
        folder.provoke(&["run", "."])
    };
    run("format = 2").says("With `conventions = true` in scenario.hcl");
    run("conventions = true").exits(2).says("format = 2");
    run("format = 2\nshapes = \"shapes.json\"").exits(2).says("add `conventions = true`");
    run("format = 2\nconventions = true\nshapes = \"shapes.json\"").exits(2).says("\"tag\" is no shape");
}
