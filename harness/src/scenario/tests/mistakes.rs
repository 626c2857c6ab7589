//! Each case is a mistake, the text that its error underlines, and a part of what the error says.

use super::{furnished, load_in, place, put};

/// `;` in a case stands for a line end.
fn check(template: &str, cases: &[(&str, &str, &str)]) {
    let dir = furnished();
    for (mistake, underlined, said) in cases {
        let text = template.replace("MISTAKE", mistake).replace(';', "\n");
        let Err(error) = load_in(&dir, &text) else { panic!("loaded: {mistake}") };
        assert!(error.summary().contains(said), "{mistake}: {}", error.summary());
        let line = text[..text.rfind(underlined).unwrap()].matches('\n').count() + 1;
        assert_eq!(place(&error), (line, underlined.to_string()), "{mistake}");
    }
}

#[test]
fn a_mistake_at_the_top_level_is_shown_in_place() {
    check("MISTAKE", &[("nightly = true", "n", "has no `title`"), (r#"title = " ""#, r#"" ""#, "is empty")]);
    check(
        r#"title = "t";;MISTAKE;"#,
        &[
            ("format = 3;novelty = 1", "3", "upgrade provoke"),
            (r#"title = "u""#, "title", "set twice"),
            (r#"reprot = "u""#, "reprot", "did you mean `report`?"),
            (r#"steps "a" {}"#, "steps", "did you mean `step`?"),
            ("cluster = {}", "cluster", "it is a block"),
            ("nightly = @", "@", "not valid HCL"),
            (r#"nightly = "yes""#, r#""yes""#, "true or false"),
            (r#"state = "terraform.tfstat""#, r#""terraform.tfstat""#, "did you mean `terraform.tfstate`?"),
            (r#"state = "../x""#, r#""../x""#, "outside"),
            (r#"recording = "/x.har""#, r#""/x.har""#, "outside"),
            (r#"recording = "next""#, r#""next""#, "must be a file"),
            (r#"cli "terrafrom" {}"#, r#""terrafrom""#, "did you mean `terraform`?"),
            ("cli {}", "cli", "one label"),
            (r#"cli "tofu" {};cli "tofu" {}"#, "cli", "twice"),
            (r#"cluster "a" {}"#, r#""a""#, "no label"),
            (r#"provider "aws" {}"#, "provider", "has no `version`"),
            (r#"provider "a//b" {}"#, r#""a//b""#, "an address"),
            (r#"provider "aws" { version = "~> 6.0" }"#, r#""~> 6.0""#, "exact version"),
            (
                r#"provider aws { version = "1.0.0" };provider "hashicorp/aws" { version = "2.0.0" }"#,
                "provider",
                "twice",
            ),
            (r#"decoy "pod" { answer = "notfound" }"#, r#""notfound""#, "did you mean `not-found`?"),
            (r#"decoy "pod" {};decoy "pod" {}"#, r#""pod""#, "twice"),
            (r#"scale "node_cont" { sizes = [1, 2] }"#, r#""node_cont""#, "did you mean `node_count`?"),
            (r#"scale "node_count" { sizes = [5] }"#, "[5]", "two or more"),
            (r#"stub { host = "https://a.com" }"#, r#""https://a.com""#, "no scheme"),
            (r#"stub {;request = "GET /";headers = { "a b" = 1 };}"#, r#""a b""#, "header name"),
            (r#"step "a" { command = "aply" }"#, r#""aply""#, "did you mean `apply`?"),
            (r#"step "a" { command = apply }"#, "apply", "put it in quotes"),
            (r#"step "a" { command = "import" }"#, "step", "has no `address`"),
            (r#"step "a" { command = "plan" };step "a" { command = "plan" }"#, "step", "twice"),
        ],
    );
}

#[test]
fn a_mistake_in_a_step_is_shown_in_place() {
    check(
        r#"title = "t";step "a" {;command = "destroy";MISTAKE;}"#,
        &[
            ("variables = {;labels = 1;nodecount = 2;}", "nodecount", "did you mean `node_count`?"),
            (r#"config = "next";variables = { labels = 1 }"#, "labels", "use one of: size"),
            ("variables = { labels = var.x }", "{ labels = var.x }", "must be a constant"),
            ("variables = { labels = 1, labels = 2 }", "labels", "set twice"),
            ("variables {}", "variables", "it is an attribute"),
            (r#"config = "big.tfvars""#, r#""big.tfvars""#, "holds .tf files"),
            (r#"var_files = [;"big.tfvars",;"small.tfvars",;]"#, r#""small.tfvars""#, "cannot read"),
            (r#"replace = ["a.b"]"#, r#"["a.b"]"#, "`destroy` does not take `replace`"),
            (r#"id = "x""#, r#""x""#, "it is for import"),
            (r#"targets = ["-lock=false"]"#, r#""-lock=false""#, "an address"),
            (r#"env = { "A=B" = "c" }"#, r#""A=B""#, "environment variable"),
            ("budget { time = 45 }", "45", "a duration"),
            ("budget { stop_after_repeats = 0 }", "0", "1 or more"),
            (r#"expect "panics" {}"#, r#""panics""#, "did you mean `panic`?"),
            (r#"expect "error" { matches = "(" }"#, r#""(""#, "unclosed group"),
        ],
    );
}

#[test]
fn a_mistake_in_a_fault_is_shown_in_place() {
    let fault = r#"title = "t";step "a" {;command = "plan";fault {;MISTAKE;};}"#;
    check(
        fault,
        &[
            ("hang = true", "fault", "which requests"),
            (r#"request = "/clusters""#, r#""/clusters""#, "a method and a path"),
            (r#"request = "get /a""#, r#""get /a""#, "did you mean `GET`?"),
            (r#"request = "GET /a?b=1""#, r#""GET /a?b=1""#, "without its query"),
            (r#"operation = "eks.DescribeClustr""#, r#""eks.DescribeClustr""#, "mean `eks.DescribeCluster`?"),
            (r#"operation = "DescribeNodegroup""#, r#""DescribeNodegroup""#, "mean `eks.DescribeNodegroup`?"),
        ],
    );
    check(
        &fault.replace("MISTAKE", r#"request = "GET /";MISTAKE"#),
        &[
            (r#"operation = "a.B""#, r#""a.B""#, "both set"),
            ("hang = false", "fault", "no effect"),
            ("remove = []", "fault", "no effect"),
            ("times = 0", "0", "1 or more"),
            ("after = -1", "-1", "0 or more"),
            ("after = 5000000000", "5000000000", "too large"),
            ("status = 99", "99", "from 200 to 599"),
            (r#"delay = "0s""#, r#""0s""#, "more than zero"),
            (r#"remvoe = "$.a""#, "remvoe", "did you mean `remove`?"),
            (r#"null = ["$.a", "cluster.arn"]"#, r#""cluster.arn""#, "did you mean `$.cluster.arn`?"),
            (r#"set = { "$.a[" = 1 }"#, r#""$.a[""#, "not a JSONPath"),
            (r#"null = "$[?(((((((@)))))))]""#, r#""$[?(((((((@)))))))]""#, "6 levels"),
            (r#"null = "$.a";remove = "$.a""#, r#""$.a""#, "twice"),
            ("hang = true;status = 500", "500", "`status` contradicts `hang`"),
            ("truncate = 5;reset = true", "true", "`reset` contradicts `truncate`"),
            (r#"null = "$.a";body = "x""#, r#""x""#, "`body` contradicts `null`"),
        ],
    );
}

#[test]
fn the_syntax_of_format_2_is_refused_in_format_1_with_that_remedy() {
    let fault = |effect: &str| format!(r#"fault {{;request = "GET /";{effect} = true;}}"#);
    let (carried_out, ignore, stale) = (fault("carried_out"), fault("ignore"), fault("stale"));
    let cases = [
        (r#"versions = { aws = "1.0.0" }"#, "versions"),
        ("parallelism = 1", "parallelism"),
        (r#"outside { config = "next" }"#, "outside"),
        (r#"expect "plan" {}"#, r#""plan""#),
        (r#"expect "leak" {}"#, r#""leak""#),
        (&carried_out, "carried_out"),
        (&ignore, "ignore"),
        (&stale, "stale"),
    ];
    check(
        r#"title = "t";step "a" {;command = "apply";MISTAKE;}"#,
        &cases.map(|(it, at)| (it, at, "add `format = 2`")),
    );
}

#[test]
fn a_mistake_in_the_syntax_of_format_2_is_shown_in_place() {
    check(
        r#"format = 2;title = "t";step "a" {;command = "refresh";MISTAKE;}"#,
        &[
            (r#"versions = { aws = "~> 5.0" }"#, r#""~> 5.0""#, "exact version"),
            (r#"versions = { "a//b" = "1.0.0" }"#, r#""a//b""#, "a provider"),
            ("parallelism = 0", "0", "1 or more"),
            (r#"expect "plan" {}"#, r#""plan""#, "`refresh` makes no plan"),
            ("outside {}", "outside", "what is changed"),
            (r#"outside { resource = "a.b" }"#, "outside", "does nothing"),
            (r#"outside {;resource = "a.b";config = "next";}"#, r#""next""#, "does not go with `resource`"),
            (r#"outside {;config = "next";delete = true;}"#, "true", "does not go with `config`"),
            (r#"outside {;resource = "a.b";remove = "$.a";delete = true;}"#, "true", "leaves nothing"),
            (r#"outside { manifest = { kind = "Node" } }"#, r#"{ kind = "Node" }"#, "`metadata.name`"),
            (r#"fault {;request = "GET /";carried_out = true;}"#, "true", "whose reply is lost"),
            (r#"fault {;request = "GET /";ignore = true;status = 500;}"#, "500", "contradicts `ignore`"),
            (r#"fault {;request = "GET /";stale = true;reset = true;}"#, "true", "contradicts `stale`"),
        ],
    );
}

#[test]
fn a_syntax_error_in_the_configuration_is_shown_at_its_line() {
    for (name, text) in
        [("broken.tf", "locals {\n  a = 1\n  b = = 2\n}\n"), ("broken.tf.json", "{\n\"é\": 1,\n]\n}")]
    {
        let dir = furnished();
        put(dir.path(), name, text);
        let error = load_in(&dir, "title = \"t\"").unwrap_err();
        assert!(error.summary().contains(name), "{error}");
        assert_eq!(place(&error).0, 3);
    }
}

#[test]
fn a_scenario_cut_anywhere_loads_or_is_refused_at_a_place() {
    let (dir, text) = (furnished(), super::loading::EVERYTHING);
    for (end, _) in text.char_indices().step_by(7) {
        if let Err(error) = load_in(&dir, &text[..end]) {
            assert!(place(&error).0 <= text[..end].lines().count().max(1), "{error}");
        }
    }
}
