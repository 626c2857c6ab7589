use std::io::Write;

use flate2::write::GzEncoder;
use proptest::prelude::*;

use super::*;

/// Real logs, cut down. Each is headed with what it holds.
fn logs() -> Vec<(String, String)> {
    let dir = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/logs")).unwrap();
    let load =
        |path: std::path::PathBuf| (path.display().to_string(), std::fs::read_to_string(path).unwrap());
    let logs: Vec<_> = dir.map(|entry| load(entry.unwrap().path())).collect();
    assert!(!logs.is_empty());
    logs
}

fn parse(bytes: impl AsRef<[u8]>) -> Capture {
    read("test", bytes.as_ref()).unwrap()
}

#[test]
fn every_kept_log_holds_what_its_head_says() {
    for (name, log) in logs() {
        let capture = parse(&log);
        let ((cli, version), (provider, release)) =
            (capture.cli.as_ref().unwrap(), capture.providers.first_key_value().unwrap());
        let crash =
            capture.crash.as_ref().map_or("no stack trace".into(), |it| format!("panic: {}", it.signature()));
        let count = capture.exchanges.len();
        let head =
            format!("# versions: {cli} {version}, {provider} {release}\n# exchanges: {count}\n# {crash}\n");
        assert!(log.starts_with(&head), "{name} gives\n{head}");
        assert_eq!(capture.notes(), [""; 0], "{name}");
    }
}

#[test]
fn a_log_as_people_have_it_reads_as_the_clean_one() {
    for (name, log) in logs() {
        let each_line = |before: &str, after: &str| -> Vec<u8> {
            log.lines().flat_map(|line| format!("{before}{line}{after}\n").into_bytes()).collect()
        };
        let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(log.as_bytes()).unwrap();
        let marked = format!("\u{feff}{log}");
        let clean = parse(&log);
        for (form, bytes) in [
            ("CRLF", each_line("", "\r")),
            ("padding", each_line("", "  \t ")),
            (
                "trimmed lines",
                log.lines().flat_map(|line| [line.trim_end(), "\n"]).collect::<String>().into(),
            ),
            ("UTF-16", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            ("byte-order mark", marked.into_bytes()),
            ("colours", each_line("\x1b[31m", "\x1b[0m")),
            ("GitHub Actions", each_line("2026-01-02T03:04:05.6789012Z ", "")),
            ("Jenkins", each_line("03:04:05  ", "")),
            ("gzip", gzip.finish().unwrap()),
            ("Markdown", format!("It crashed:\n\n```text\n{log}```\n\nAny idea?").into_bytes()),
        ] {
            assert!(parse(bytes) == clean, "{name} with {form}");
        }
    }
}

#[test]
fn an_empty_message_is_no_part_of_the_body_before_it() {
    let reply = "GET /a HTTP/1.1\nHost: example.com\n\n[DEBUG] HTTP/1.1 200 OK\n\n{}\n";
    for empty in ["[DEBUG] ", "2026-01-02T03:04:05.678Z [INFO]  "] {
        let log =
            format!("2026-01-02T03:04:05.678Z [DEBUG] provider.terraform-provider-a: {reply}{empty}\nmore\n");
        let bodies: Vec<_> = parse(log).exchanges.into_iter().map(|it| it.reply.unwrap().body).collect();
        assert_eq!(bodies, ["{}"], "{empty}");
    }
}

#[test]
fn a_cut_log_gives_what_it_holds_and_says_where_it_ends() {
    let log = include_str!("../../tests/logs/aws-6.46.log");
    let cut = &log[..log.rfind("certificateAuthority").unwrap()];
    let capture = parse(cut);
    assert_eq!(capture.exchanges, parse(log).exchanges[..1]);
    assert!(capture.notes()[0].contains(&format!("ends at line {} ", cut.lines().count())));
}

#[test]
fn a_log_without_bodies_is_refused_with_the_setting_that_records_them() {
    let log = "2026-01-02T03:04:05.678Z [INFO]  provider.terraform-provider-ionoscloud_v6.1.3: configuring\n";
    let said = parse(log).check("a.log").unwrap_err().summary();
    assert!(said.contains("TF_LOG=DEBUG") && said.contains("IONOS_DEBUG=true"), "{said}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_log_with_a_hole_never_gives_more_exchanges(from in 0..20_000usize, length in 0..3000usize) {
        let log = include_bytes!("../../tests/logs/aws-3.29-on-terraform-0.13.log");
        let from = from % log.len();
        let holed = [&log[..from], log.get(from + length..).unwrap_or_default()].concat();
        prop_assert!(parse(holed).exchanges.len() <= 4);
    }
}
