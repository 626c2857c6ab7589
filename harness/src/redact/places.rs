//! Plants secrets under marked and tellingly named values, in generated combinations of places.

use std::path::PathBuf;

use base64::prelude::*;
use proptest::prelude::*;

use super::{Files, Redactor, Sensitive};
use crate::scenario::{Code, Scenario};

/// Expressions, with `@` for the secret and `§` for a number that keeps names apart, and what each needs in another file.
const EXPRESSIONS: [(&str, &str, &str); 18] = [
    (r#""@""#, "", ""),
    (r#"{ prod = "@", dev = ["@2"] }"#, "", ""),
    (r#"var.stage == "prod" ? "@" : null"#, "", ""),
    (r#"base64encode("@")"#, "", ""),
    (r#""@-${var.stage}""#, "", ""),
    (r#"coalesce(null, lookup({ a = "@" }, "a"))"#, "", ""),
    ("(<<-EOT\n  @\n  EOT\n)", "", ""),
    (r#""@.key""#, "", ""),
    (r#"file("${path.module}/f§.txt")"#, "f§.txt", "@\n"),
    (r#"jsondecode(file("f§.json")).a"#, "f§.json", r#"{"a": "@"}"#),
    (r#"yamldecode(file("f§.yaml")).a.b"#, "f§.yaml", "a:\n  b: @\n  c: [@2]"),
    (r#""https://a.test/hooks/@/${var.stage}""#, "", ""),
    (r#""@$${b}""#, "", ""),
    ("module.m.o§", "o§.tf", r#"output "o§" { value = "@" }"#),
    (r#"object({ a = optional(string, "@") })"#, "", ""),
    ("local.l§", "l§.tf", r#"locals { l§ = trimspace("@") }"#),
    ("var.v§[var.stage]", "v§.auto.tfvars", "v§ = { prod = \"@\" }\n# v§ = \"@old\""),
    ("var.v§", "v§.env", "TF_VAR_v§=@"),
];
/// What marks or names the expression at `#`.
const HOLDERS: [&str; 10] = [
    "locals {\n n§_password = #\n}",
    "locals {\n n§_passwords_by_stage = #\n}",
    "locals {\n n§ = { a = [sensitive(#)] }\n}",
    "variable \"n§\" {\n sensitive = \"true\"\n default = #\n}",
    "variable \"n§\" {\n ephemeral = true\n default = #\n}",
    "variable \"n§_api_token\" {\n default = #\n}",
    "output \"n§\" {\n sensitive = true\n value = #\n}",
    "resource \"a_b\" \"n§\" {\n input = merge(var.more, { client_secret = # })\n}",
    "resource \"a_b\" \"n§\" {\n env {\n name = \"DB_PASS\"\n value = #\n}\n}",
    "module \"n§\" {\n db_password = #\n}",
];
/// Settings, as a file of their own or in a heredoc.
const SETTINGS: [&str; 21] = [
    "password: @",
    "a:\n  rootPassword: @ # rotate",
    "token: 'it''s @'",
    "password: first words\n  @",
    "token: >-\n  one-line\n  @",
    "secret:\n  @",
    "secret:\n  inner:\n    - @",
    "user: {token: @, name: x}",
    "a: &it @\npassword: *it",
    "password: !!str @",
    "password\u{a0}:\u{a0}@",
    "a: {{ not yaml }}: }\nb: {token: @}",
    "a: {{ not yaml }}: }\nenv:\n- value: @\n  name: API_TOKEN",
    "password = \"\"\"\n@\"\"\"",
    "env:\n- value: @\n  name: DB_PASSWORD",
    "a: {{ not yaml }}\nenv:\n- name: DB_PASSWORD\n  value: @",
    "a: 1\n---\nkind: Secret\nstringData:\n  dsn: @",
    "export SMTP_PASSWORD=a&b;@",
    "API_TOKEN=\"first line\n@\"",
    "mysql --password @ && curl https://me:a$@\u{1}host/",
    "machine a.test login me password @",
];

fn planted(places: &[(usize, usize, String)]) -> Files {
    let mut files = Files::from([("main.tf".into(), b"variable \"stage\" { default = \"prod\" }\n".into())]);
    for (number, (outer, inner, secret)) in places.iter().enumerate() {
        let fill =
            |text: &str| text.replace('§', &number.to_string()).replace('@', secret).replace('\u{1}', "@");
        let mut add = |file: &str, text: String| {
            files.entry(fill(file).into()).or_default().extend((fill(&text) + "\n").bytes());
        };
        let ((expression, file, text), settings) =
            (EXPRESSIONS[inner % EXPRESSIONS.len()], SETTINGS[inner % SETTINGS.len()]);
        match HOLDERS.get(*outer) {
            Some(holder) => add("main.tf", holder.replace('#', expression)),
            None if outer % 2 == 0 => add("s§.yaml", settings.into()),
            None => add("main.tf", format!("locals {{\n n§ = <<EOT\n{settings}\nEOT\n}}")),
        }
        if *outer < HOLDERS.len() && !file.is_empty() {
            add(file, text.into());
        }
    }
    files
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 100, ..Default::default() })]

    #[test]
    fn no_secret_stays_in_a_file_or_a_request_and_no_name_changes(
        places in prop::collection::vec((0..HOLDERS.len() + 6, 0..1000usize, "Zq[0-9]{2}[a-zA-Z]{6,12}"), 1..8),
    ) {
        let (files, mut redactor) = (planted(&places), Redactor::default());
        redactor.learn_folder(&Scenario::default(), &files, &mut Sensitive::default());
        let mut clean = |(name, bytes): (&PathBuf, &Vec<u8>)| String::from_utf8(redactor.file(name, bytes)).unwrap();
        let all = String::from_iter(files.iter().map(&mut clean));
        prop_assert!(!all.contains("Zq"), "{all}");
        let main = files.get_key_value(&PathBuf::from("main.tf")).unwrap();
        let names = |text: &str| Code::parse(text).unwrap().names;
        prop_assert_eq!(names(&clean(main)), names(str::from_utf8(main.1).unwrap()));
        for (_, _, secret) in places.iter().filter(|(outer, inner, _)| *outer < HOLDERS.len() && inner % EXPRESSIONS.len() == 0) {
            let sent = redactor.text(&BASE64_STANDARD.encode(format!("me:{secret}")));
            prop_assert!(!String::from_utf8_lossy(&BASE64_STANDARD.decode(sent).unwrap()).contains("Zq"));
        }
    }
}

#[test]
fn a_reference_in_a_readme_is_no_secret_and_a_secret_within_a_name_leaves_the_name() {
    let main = "locals {\n  password = \"hunter2hunter2\"\n  a = data.a_b.c.access_token\n  hunter2hunter2_user = 1\n}\n";
    let files = Files::from([
        ("main.tf".into(), main.into()),
        ("README.md".into(), "token = data.a_b.c.access_token\n".into()),
    ]);
    let mut redactor = Redactor::default();
    redactor.learn_folder(&Scenario::default(), &files, &mut Sensitive::default());
    let clean = redactor.file("main.tf".as_ref(), main.as_bytes());
    let quoted = "\"hunter2hunter2\"";
    assert_eq!(String::from_utf8(clean).unwrap(), main.replace(quoted, &redactor.text(quoted)));
    assert!(redactor.text(quoted).starts_with("\"redacted-"));
}

#[test]
fn files_that_give_a_secret_keep_their_frames_and_the_check_of_a_secret_goes() {
    let main = r#"variable "api_token" {
  validation { condition = startswith(var.api_token, "a") }
}
locals {
  path     = "pw.txt"
  password = [file(local.path), yamldecode(file("a.yaml")).db, templatefile("b.tpl", {})]
  plain    = templatefile("c.tpl", { v = "Zq01given" })
}
"#;
    let json = r#"{"//": "Zq02note", "locals": {"postgres": 1, "db_password": "postgres"}}"#;
    let (yaml, template) = ("db:\n  magic: Zq04magic\n", "%{ for h in hosts }\n${h} Zq05text\n%{ endfor }\n");
    let texts = [
        ("main.tf", main),
        ("j.tf.json", json),
        ("pw.txt", "Zq03file"),
        ("a.yaml", yaml),
        ("b.tpl", template),
        ("c.tpl", "password: ${v}"),
    ];
    let (files, mut redactor) =
        (Files::from(texts.map(|(name, text)| (name.into(), text.into()))), Redactor::default());
    redactor.learn_folder(&Scenario::default(), &files, &mut Sensitive::default());
    let all = String::from_iter(
        files.iter().map(|(name, bytes)| String::from_utf8(redactor.file(name, bytes)).unwrap()),
    );
    assert!(!all.contains("Zq"), "{all}");
    for frame in [
        "db:\n  magic: redacted",
        "%{ for h in hosts }\n${h} redacted",
        "\"postgres\": 1",
        "\"api_token\" {\n}",
        "pw.txt",
    ] {
        assert!(all.contains(frame), "{frame} is not in {all}");
    }
}

#[test]
fn what_a_secret_shares_with_the_rest_of_the_configuration_stays() {
    let main = r#"variable "region" { default = "us-east-1" }
variable "only_here" { default = "Zq01hidden" }
provider "a" { region = var.region }
locals {
  name  = "main-cluster at https://a"
  token = replace("${var.region}-cluster${var.only_here}", "https://", "")
}
"#;
    let (files, mut redactor) = (Files::from([("main.tf".into(), main.into())]), Redactor::default());
    redactor.learn_folder(&Scenario::default(), &files, &mut Sensitive::default());
    let clean = String::from_utf8(redactor.file("main.tf".as_ref(), main.as_bytes())).unwrap();
    assert!(!clean.contains("Zq") && clean.matches("redacted").count() == 1, "{clean}");
}
