use super::*;
use crate::ErrorKind;
use crate::store::routes::{Lookup, Route};

/// The routes to `address`, for a user who has `files` in the home folder and names no file in a variable.
fn routes(cli: &str, address: &str, files: &[(&str, &str)]) -> Vec<Route> {
    let world = World::new();
    for (name, text) in files {
        let file = world.path("home").join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    let cli_variables = vec![
        ("TF_CLI_CONFIG_FILE", "".into()),
        ("TERRAFORM_CONFIG", "".into()),
        ("HOME", world.path("home").into()),
        ("XDG_CONFIG_HOME", world.path("home/xdg").into()),
    ];
    let settings = Settings { cli_variables, ..world.settings() };
    Lookup::new(&settings, &absent_cli(cli), provider(address).source().unwrap()).routes.unwrap()
}

fn registry(host: &str, service: Option<&str>) -> Route {
    Route::Registry { host: host.into(), service: service.map(String::from) }
}

fn folder(path: &str) -> Route {
    Route::FilesystemMirror(path.into())
}

#[test]
fn a_configuration_gives_the_same_routes_however_it_is_written() {
    let usual = r#"
        plugin_cache_dir   = "$HOME/.terraform.d/plugin-cache"
        disable_checkpoint = true
        credentials "app.example.com" { token = "secret" }
        host "registry.terraform.io" {
          services = { "providers.v1" = "https://proxy.test/v1/", }
        }
        provider_installation {
          dev_overrides {
            "hashicorp.com/edu/hashicups" = "${HOME}/go/bin"
          }
          filesystem_mirror { path = "/a" include = ["hashicorp/*"] }
          filesystem_mirror { path = "/b", exclude = ["hashicorp/null",] }
          filesystem_mirror
          {
            "path" = "/c"
          }
          direct {} // for all others
        }"#;
    let json = r#"{
        "host": { "registry.terraform.io": { "services": { "providers.v1": "https://proxy.test/v1/" } } },
        "provider_installation": [{
          "dev_overrides": { "hashicorp.com/edu/hashicups": "/go/bin" },
          "filesystem_mirror": [
            { "path": "/a", "include": ["hashicorp/*"] }, { "path": "/b", "exclude": ["hashicorp/null"] }
          ],
          "filesystem_mirror": { "path": "/c" },
          "direct": [{}]
        }]
    }"#;
    let expected =
        [folder("/a"), folder("/c"), registry("registry.terraform.io", Some("https://proxy.test/v1/"))];
    for text in [usual, json] {
        for text in [text, &format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            assert_eq!(routes("terraform", "hashicorp/null", &[(".terraformrc", text)]), expected, "{text}");
        }
    }
}

#[test]
fn each_cli_reads_its_own_file_and_then_those_in_its_folder() {
    for (cli, names, expected) in [
        ("terraform", &[".terraformrc", ".tofurc", ".terraform.d/a.tfrc"][..], ".terraformrc"),
        (
            "terraform",
            &[".terraform.d/a.txt", ".terraform.d/b.tfrc", ".terraform.d/c.tfrc"],
            ".terraform.d/b.tfrc",
        ),
        ("terraform", &[".tofurc", ".terraform.d/a.tfrc.json"], ".terraform.d/a.tfrc.json"),
        ("opentofu", &[".terraformrc", ".tofurc"], ".tofurc"),
        ("opentofu", &[".terraformrc", "xdg/opentofu/tofurc"], ".terraformrc"),
        ("opentofu", &["xdg/opentofu/tofurc", "xdg/opentofu/a.tfrc"], "xdg/opentofu/tofurc"),
        ("opentofu", &["xdg/opentofu/a.tfrc"], "xdg/opentofu/a.tfrc"),
        ("opentofu", &["xdg/opentofu/a.tfrc", ".terraform.d/b.tfrc"], ".terraform.d/b.tfrc"),
    ] {
        let text =
            |name| json!({ "provider_installation": { "filesystem_mirror": { "path": name } } }).to_string();
        let texts: Vec<String> = names.iter().map(text).collect();
        let files: Vec<_> = names.iter().copied().zip(texts.iter().map(String::as_str)).collect();
        assert_eq!(routes(cli, "hashicorp/null", &files), [folder(expected)], "{cli} {names:?}");
    }
}

#[test]
fn the_last_block_for_a_host_names_its_service() {
    let host = |url| format!(r#"host "Example.com" {{ services {{ providers.v1 = "{url}" }} }}"#);
    let files = [(".terraformrc", &*host("/old/")), (".terraform.d/a.tfrc", &*host("/new/"))];
    assert_eq!(routes("terraform", "example.com/acme/x", &files), [registry("example.com", Some("/new/"))]);
}

#[test]
fn a_pattern_without_a_host_means_the_clis_own_registry() {
    let files = [(".terraformrc", r#"provider_installation { direct { exclude = ["*/*"] } }"#)];
    assert_eq!(routes("terraform", "acme/x", &files), []);
    assert_eq!(routes("terraform", "example.com/acme/x", &files), [registry("example.com", None)]);
}

#[test]
fn a_configuration_that_cannot_be_read_is_named_without_its_text() {
    let world = World::new();
    world.configure_cli("credentials \"example.com\" {\n  token = \"secret\n}\n");
    let error = world.store().versions(&provider("acme/x"), Some(&absent_cli("terraform"))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input);
    assert_eq!(
        error.summary(),
        format!(
            "cannot read the CLI's configuration ({}: expected a value on line 2); mend that file, or name \
             another in TF_CLI_CONFIG_FILE",
            world.path("cli.tfrc").display()
        )
    );
}
