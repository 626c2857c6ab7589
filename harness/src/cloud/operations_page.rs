//! Keeps `docs/operations.md` in step with the routes and the vendors' descriptions.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::APIS;
use super::checked_client::UNCHECKED;
use super::model::table;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/operations.md");
const INTRODUCTION: &str = "\
# Operations

What each built-in cloud serves by hand. A name here is what `operation` takes in a `fault` or a `stub`.

In a scenario of format 2, a [derived cloud](derived.md) answers the operations that are not served here. In format 1 such a
request gets status 400, and is reported as provoke's own gap. A [stub](scenarios.md#stubs) fills one. The list of operations that
are not served comes from the vendors' packages, and covers only the parts of each API that are written by hand.

This page is generated. `PROVOKE_UPDATE_DOCS=1 cargo test --lib operations_page` writes it.
";

const UNCHECKED_INTRODUCTION: &str = "
## Not checked against a description

The tests hold the replies of every other operation against the vendor's description.

| operation | why not |
| --- | --- |
";

fn page() -> String {
    let (mut summary, mut sections) = (String::new(), String::new());
    for api in APIS {
        let mut served = BTreeMap::new();
        for route in api.routes() {
            served.entry(route.operation).or_insert(route.pattern());
        }
        let service = |name: &'static str| name.split('.').next();
        let is_own = |name| served.keys().any(|own| service(own) == service(name));
        let lacking: Vec<_> =
            table::operations().filter(|(name, _)| is_own(name) && !served.contains_key(name)).collect();
        let name = api.name;
        writeln!(summary, "| [{name}](#{name}) | {} | {} |", served.len(), lacking.len()).unwrap();
        writeln!(sections, "\n## {name}\n\nHosts: `{}`.\n", api.hosts.join("`, `")).unwrap();
        sections += "| operation | served | request |\n| --- | --- | --- |\n";
        for (name, pattern) in &served {
            writeln!(sections, "| `{name}` | yes | `{pattern}` |").unwrap();
        }
        for (name, operation) in lacking {
            let route = &operation.route;
            writeln!(sections, "| `{name}` | **no** | `{} {route}` |", route.method).unwrap();
        }
    }
    sections += UNCHECKED_INTRODUCTION;
    for (name, reason) in UNCHECKED {
        writeln!(sections, "| `{name}` | {reason} |").unwrap();
    }
    format!("{INTRODUCTION}\n| cloud | served | not served |\n| --- | --- | --- |\n{summary}{sections}")
}

#[test]
fn the_page_of_operations_is_up_to_date() {
    if std::env::var_os("PROVOKE_UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, page()).unwrap();
    }
    let is_current = std::fs::read_to_string(PAGE).unwrap() == page();
    assert!(is_current, "write it again with: PROVOKE_UPDATE_DOCS=1 cargo test --lib operations_page");
}
