use std::time::Duration;

use serde_json::json;

use super::{MAIN, folder, furnished, load_in, place, put, utf16};
use crate::scenario::{CliName, Command, DecoyMode, Kind, Scenario, Source, parse_faults, read_text};

pub(super) const EVERYTHING: &str = include_str!("everything.hcl");

#[test]
fn every_feature_loads_with_its_value() {
    let scenario = load_in(&furnished(), EVERYTHING).unwrap();
    assert_eq!(scenario.cli.unwrap().name, CliName::Terraform);
    assert_eq!(scenario.providers[0].fixed_in.as_deref(), Some("6.1.4"));
    assert_eq!((scenario.localhost, scenario.pod), (Some(DecoyMode::NotFound), Some(DecoyMode::Cluster)));
    assert_eq!(scenario.stubs[0].body, r#"{"name":"a","tags":[1,null]}"#);
    let [create, adopt] = &scenario.steps[..] else { panic!("{:?}", scenario.steps) };
    assert_eq!(create.variables["labels"], json!({ "app.kubernetes.io/name": "café ${literal}" }));
    assert_eq!((create.skip_refresh, create.budget.time), (true, Some(Duration::from_secs(90))));
    assert_eq!(
        create.expects.iter().map(|expect| expect.kind).collect::<Vec<_>>(),
        [Some(Kind::Panic), None]
    );
    assert_eq!(
        create.faults.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "eks.DescribeCluster: remove $.cluster.createdAt, null $.cluster.arn, null $.cluster.tags, \
             set $.cluster.status = \"FAILED\" (after 2, once)",
            "* /clusters/*: delay 45s, reset",
        ]
    );
    assert_eq!((adopt.command, adopt.id.as_deref()), (Command::Import, Some("main")));
}

#[test]
fn line_ends_and_encodings_do_not_change_a_scenario() {
    let dir = furnished();
    let text = format!(
        "{EVERYTHING}stub {{ # é\n  request = \"GET /\"\n  body = <<-END\n    a\n     b\n  END\n}}\n"
    );
    let expected = load_in(&dir, &text).unwrap();
    assert_eq!(expected.stubs[1].body, "a\n b\n");
    let encodings: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n")), u16::to_le_bytes),
        |text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
        |text| utf16(text, u16::to_le_bytes),
        |text| text.trim_end().into(),
    ];
    for encode in encodings {
        put(dir.path(), "main.tf", encode(MAIN));
        assert_eq!(load_in(&dir, encode(&text)).unwrap(), expected);
    }
}

#[test]
fn text_in_another_encoding_is_refused_at_its_line() {
    let dir = folder(&[]);
    put(dir.path(), "latin", b"one\ncaf\xe9\n");
    let error = read_text(&dir.path().join("latin")).unwrap_err();
    assert_eq!(place(&error).0, 2);
    assert!(error.summary().contains("save it as UTF-8"));
}

#[test]
fn a_folder_without_steps_is_applied_planned_and_destroyed() {
    for name in ["main.tf", "main.tf.json", "main.tofu"] {
        let dir = folder(&[(name, if name.ends_with("json") { "{}" } else { "" })]);
        let plain = Scenario::load(&dir.path().join("")).unwrap();
        assert!(plain.is_plain());
        assert_eq!(plain.name, dir.path().display().to_string());
        let commands: Vec<_> = plain.steps.iter().map(|step| step.command).collect();
        assert_eq!(commands, [Command::Apply, Command::Plan, Command::Destroy]);

        put(dir.path(), "scenario.hcl", "title = \"t\"");
        let titled = Scenario::load(&dir.path().join("scenario.hcl")).unwrap();
        assert!(!titled.is_plain());
        assert_eq!((titled.name, titled.steps), (plain.name, plain.steps));
    }
}

#[test]
fn a_folder_without_a_configuration_is_refused() {
    let dir = folder(&[(".hidden.tf", "")]);
    assert!(
        Scenario::load(dir.path()).unwrap_err().summary().contains("neither scenario.hcl nor a .tf file")
    );
    assert!(load_in(&dir, "title = \"t\"").unwrap_err().summary().contains("no .tf file"));
}

#[test]
fn constant_expressions_are_evaluated() {
    let text = r#"fault {
      operation = "other.Anything"
      after     = 2 * 3
      body      = jsonencode({ ids = [for n in [1, 2] : "id-${n}"] })
    }"#;
    let faults = parse_faults("faults", text).unwrap();
    assert_eq!((faults[0].after, faults[0].effect.body.as_deref()), (6, Some(r#"{"ids":["id-1","id-2"]}"#)));
    assert_eq!(place(&parse_faults("faults", "\nstep \"a\" {}").unwrap_err()), (2, "step".into()));
}

#[test]
fn nesting_up_to_the_limit_loads_and_deeper_nesting_is_refused() {
    let dir = furnished();
    for (open, close) in
        [("[", "]"), ("{ a = ", "}"), ("(", ")"), ("\"${", "}\""), ("-", ""), ("true ? 1 : ", "")]
    {
        let load = |depth: usize| {
            let value = format!("{}1{}", open.repeat(depth), close.repeat(depth));
            load_in(
                &dir,
                format!(
                    "title = \"t\"\nstep \"a\" {{\ncommand = \"plan\"\nvariables = {{ labels = {value} }}\n}}"
                ),
            )
        };
        assert!(load(60).is_ok(), "{open}");
        let error = load(100_000).unwrap_err();
        assert!(error.summary().contains("at most 64"), "{open}: {error}");
        assert_eq!(place(&error).0, 4);
    }
}

#[test]
fn a_huge_file_is_refused_unread() {
    let dir = furnished();
    std::fs::File::create(dir.path().join("scenario.hcl")).unwrap().set_len(1 << 32).unwrap();
    assert!(Scenario::load(dir.path()).unwrap_err().summary().contains("limit of 16 MiB"));
}

#[test]
fn a_provider_has_one_address_however_it_is_written() {
    for text in
        ["aws", "HashiCorp/AWS", "registry.terraform.io/hashicorp/aws", "registry.opentofu.org/hashicorp/aws"]
    {
        assert_eq!(Source::parse(text).unwrap().to_string(), "hashicorp/aws");
    }
    assert_eq!(Source::parse("example.com:8443/a/b").unwrap().host.as_deref(), Some("example.com:8443"));
    for text in ["", "a/", "../a", "../a/b", "a/b/c/d", "a b"] {
        assert_eq!(Source::parse(text), None, "{text}");
    }
}
