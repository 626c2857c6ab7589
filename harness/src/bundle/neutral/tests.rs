use std::fs;

use base64::prelude::*;
use proptest::prelude::*;

use super::*;
use crate::scenario::files_under;

/// A file, and a text for it with `@` where a secret goes and `§` for a number that keeps names apart.
const PLACES: [(&str, &str); 37] = [
    ("main.tf", "# @\n"),
    ("main.tf", "/* @ */\nlocals { a§ = 1 } // @\n"),
    ("main.tf", "locals { a§ = \"@\" }\n"),
    ("main.tf", "locals { a§ = \"x-${upper(\"@\")}-@%{if true}@%{endif}\" }\n"),
    ("main.tf", "locals {\n  a§ = <<-EOT\n    run --with @\n  EOT\n}\n"),
    ("main.tf", "locals { a§ = { \"@\" = [{ b = \"@\" }] } }\n"),
    ("main.tf", "locals { a§ = [for x in [\"@\"] : x if x != \"@\"] }\n"),
    ("main.tf", "locals { a§ = \"https://me:@.host.acme.io/@?q=@\" }\n"),
    ("main.tf", "variable \"v§\" {\n  description = \"@\"\n  default = \"@\"\n}\n"),
    ("main.tf", "output \"o§\" { value = var.given == \"@\" ? \"@\" : null }\n"),
    ("main.tf", "resource \"a_b\" \"r§\" {\n  rule {\n    text = jsonencode({ k = \"@\" })\n  }\n}\n"),
    ("main.tf", "provider \"a\" {\n  alias = \"p§\"\n  anything = \"@\"\n}\n"),
    ("modules/m/main.tf", "locals { a§ = \"@\" }\n"),
    ("backend§.tf", "terraform {\n  backend \"s3\" { key = \"@\" }\n}\n"),
    ("terraform.tfvars", "u§ = { k = \"@\" } # @\n"),
    ("a§.auto.tfvars.json", "{\"given\": {\"@\": [\"@\"]}}"),
    ("j§.tf.json", "{\"//\": \"@\", \"locals\": {\"j§\": \"${lower(\\\"@\\\")} @\"}}"),
    ("j§.tf.json", "{\"locals\": {\"j§\": {\"@\": {\"provider\": \"@\"}}}}"),
    ("state", "{\"dependencies\": [\"module.@\"], \"sensitive_attributes\": [[{\"value\": \"@\"}]]}"),
    ("scenario.hcl", "step \"s§\" {\n command = \"plan\"\n env = { \"@\" = \"a\" }\n}\n"),
    ("read§.txt", "@"),
    ("read§.yaml", "# @\n@: |\n  @\n"),
    ("read§.json", "{\"@\": \"@\"}"),
    ("read§.env", "A=@\n"),
    ("scenario.hcl", "stub {\n request = \"GET /@\"\n headers = { a = \"@\" }\n body = { a = \"@\" }\n}\n"),
    ("scenario.hcl", "stub {\n request = \"GET /\"\n body = \"<a>@</a>\"\n}\n"),
    ("scenario.hcl", "step \"s§\" {\n command = \"plan\"\n variables = { given = { \"@\" = \"@\" } }\n}\n"),
    ("scenario.hcl", "step \"s§\" {\n command = \"plan\"\n env = { A = \"@\" }\n}\n"),
    ("scenario.hcl", "step \"s§\" {\n command = \"plan\"\n targets = [\"a_b.c[\\\"@\\\"]\"]\n}\n"),
    ("scenario.hcl", "step \"s§\" {\n command = \"import\"\n address = \"a_b.c\"\n id = \"@\"\n}\n"),
    (
        "scenario.hcl",
        "step \"s§\" {\n command = \"plan\"\n fault {\n request = \"GET /\"\n set = { \"$.a\" = \"@\" }\n}\n}\n",
    ),
    (
        "scenario.hcl",
        "step \"s§\" {\n command = \"plan\"\n fault {\n request = \"GET /\"\n body = \"@\"\n}\n}\n",
    ),
    ("state", "{\"index_key\": \"@\", \"attributes\": {\"tags\": {\"@\": \"@\"}}}"),
    ("recording", "\"url\": \"https://a.test/@?a=@\", \"headers\": [{\"name\": \"x-a\", \"value\": \"@\"}]"),
    ("recording", "\"url\": \"https://a.test/\", \"postData\": {\"text\": \"Action=Get&A=@\"}"),
    ("recording", "\"url\": \"https://a.test/\", \"postData\": {\"text\": \"{\\\"a\\\": \\\"@\\\"}\"}"),
    ("recording", "\"url\": \"https://a.test/\", \"postData\": {\"text\": \"<a b='@'>@</a>\"}"),
];

/// The ways in which a user may have written a secret down.
fn spellings(secret: &str) -> [String; 4] {
    let escaped = secret.bytes().map(|byte| format!("%{byte:02x}")).collect();
    [secret.into(), BASE64_URL_SAFE_NO_PAD.encode(secret), hex::encode(secret), escaped]
}

fn folder(planted: &[(usize, String)]) -> Scratch {
    let mut files = BTreeMap::from([
        (
            "main.tf".to_string(),
            "variable \"given\" { default = 1 }\nmodule \"m\" { source = \"./modules/m\" }\n".to_string(),
        ),
        ("modules/m/main.tf".into(), String::new()),
        ("scenario.hcl".into(), "title = \"t\"\nstate = \"a.tfstate\"\nrecording = \"a.har\"\n".into()),
    ]);
    let (mut instances, mut entries) = (Vec::new(), Vec::new());
    for (number, (place, secret)) in planted.iter().enumerate() {
        let [file, text] = <[&str; 2]>::from(PLACES[*place]).map(|it| it.replace('§', &number.to_string()));
        let text = text.replace('@', secret);
        match &*file {
            "state" => instances.push(text),
            "recording" => entries.push(format!(
                r#"{{"request": {{"method": "GET", {text}}}, "response": {{"status": 200}}}}"#
            )),
            _ => files.entry(file).or_default().push_str(&text),
        }
    }
    let state = format!(r#"{{"version": 4, "resources": [{{"instances": [{}]}}]}}"#, instances.join(","));
    files.extend([
        ("a.tfstate".into(), state),
        ("a.har".into(), format!(r#"{{"log": {{"entries": [{}]}}}}"#, entries.join(","))),
    ]);
    let folder = Scratch::new().unwrap();
    fs::create_dir_all(folder.path().join("modules/m")).unwrap();
    for (file, text) in files {
        fs::write(folder.path().join(file), text).unwrap();
    }
    folder
}

fn everything_in(dir: &Path) -> String {
    let file = |name: std::path::PathBuf| {
        format!("{}\n{}\n", name.display(), fs::read_to_string(dir.join(&name)).unwrap())
    };
    files_under(dir).unwrap().into_iter().map(file).collect()
}

/// All that is written, and the list of what stays, when the finding needs these texts.
fn neutral(from: &Path, needed: &[&str]) -> (String, Vec<String>) {
    let to = Scratch::new().unwrap();
    let mut run = |candidate: &Scenario, _: &dyn Fn(&str) -> String| {
        let all = everything_in(&candidate.dir);
        Ok(if needed.iter().all(|part| all.contains(part)) {
            Attempt::Holds
        } else {
            Attempt::Fails(String::new())
        })
    };
    let kept = neutralise(&Scenario::load(from).unwrap(), to.path(), &mut run).unwrap().unwrap();
    (everything_in(to.path()), kept)
}

#[test]
fn only_the_words_that_the_finding_needs_come_back_and_they_are_listed() {
    let folder = Scratch::new().unwrap();
    let main = "resource \"a_b\" \"c\" {\n  role = \"arn:aws:iam::210987654321:role/acme\"\n  mode = \"STRICT/acme\"\n  \
                pin  = 86753\n  size = 20\n  text = file(\"acme.txt\")\n  tags = { owner = \"alice\" }\n}\n";
    fs::write(folder.path().join("main.tf"), main).unwrap();
    fs::write(folder.path().join("acme.txt"), "hello").unwrap();
    let (all, kept) = neutral(folder.path(), &["STRICT"]);
    let expected = "resource \"a_b\" \"c\" {\n  role = \"arn:aws:iam::100000000001:role/xxxa\"\n  mode = \"STRICT/xxxa\"\n  \
                    pin  = 10001\n  size = 20\n  text = file(\"xxxa.txt\")\n  tags = { xxxxc = \"xxxxa\" }\n}\n";
    assert!(all.contains(expected) && all.contains("xxxa.txt\nxxxxb\n"), "{all}");
    assert_eq!(kept, ["STRICT/xxxa"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 60, ..Default::default() })]

    #[test]
    fn no_planted_secret_stays_in_any_place_or_encoding(
        plants in prop::collection::vec((0..PLACES.len(), "Zq[0-9]{0,2}[a-zA-Z0-9]{8,20}", 0..4usize), 1..16),
    ) {
        let planted = Vec::from_iter(plants.iter().map(|(place, secret, way)| (*place, spellings(secret)[*way].clone())));
        let (all, kept) = neutral(folder(&planted).path(), &[]);
        for spelt in plants.iter().flat_map(|(_, secret, _)| spellings(secret)) {
            // A part of a secret is as bad as all of it.
            let mut parts = spelt.as_bytes().windows(9).map(String::from_utf8_lossy);
            prop_assert!(!parts.any(|part| all.contains(&*part)), "{spelt} is in:\n{all}");
        }
        prop_assert_eq!(kept, Vec::<String>::new());
    }
}
