//! Reads `fault` and `stub` blocks: the two that pick out requests.

use std::collections::BTreeSet;

use ::http::{HeaderName, HeaderValue};
use serde_json::Value;

use super::names::suggestion;
use super::syntax::File;
use super::table::{Field, Table};
use super::{Change, Edit, Effect, Fault, Format, Stub, Target};
use crate::base::error::Result;
use crate::base::json_path;
use crate::cloud::APIS;
use crate::trace::Lapse;

const METHODS: [&str; 8] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "*"];
const EDITS: [&str; 4] = ["null", "remove", "empty", "set"];
const OTHER_EFFECTS: [&str; 9] =
    ["status", "body", "delay", "hang", "truncate", "reset", "carried_out", "ignore", "stale"];

/// Reads a text of nothing but `fault` blocks. Errors call it `name`.
pub(crate) fn parse_faults(name: &str, text: &str) -> Result<Vec<Fault>> {
    let file = File::new(name, text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    let body = file.parse()?;
    let table = Table::root(&file, &body);
    table.allow(&[], &["fault"])?;
    table.blocks("fault").map(|block| fault(&block, Format::Two)).collect()
}

pub(super) fn fault(table: &Table, format: Format) -> Result<Fault> {
    table.no_label()?;
    table.allow(&[&["request", "operation", "after", "times"][..], &EDITS, &OTHER_EFFECTS].concat(), &[])?;
    Ok(Fault {
        target: target(table, format)?,
        after: table.or_default("after", |field| field.at_least(0))?,
        times: table.optional("times", |field| field.at_least(1))?,
        effect: effect(table, format)?,
    })
}

pub(super) fn stub(table: &Table, format: Format) -> Result<Stub> {
    table.no_label()?;
    table.allow(&["host", "request", "operation", "status", "headers", "body"], &[])?;
    Ok(Stub {
        host: table.optional("host", host)?,
        target: target(table, format)?,
        status: table.optional("status", status)?.unwrap_or(200),
        headers: table.or_default("headers", |field| field.entries(header))?,
        body: table.or_default("body", body)?,
    })
}

fn target(table: &Table, format: Format) -> Result<Target> {
    match (table.get("request")?, table.get("operation")?) {
        (Some(field), None) => request(&field),
        (None, Some(field)) => operation(&field, format),
        (Some(_), Some(field)) => {
            Err(field.error("`request` and `operation` are both set").remedy("keep one"))
        }
        (None, None) => Err(table
            .error("this block does not say which requests it is about")
            .remedy("add request = \"GET /clusters/*\" or operation = \"eks.DescribeCluster\"")),
    }
}

fn request(field: &Field) -> Result<Target> {
    let malformed =
        || field.must_be("a method and a path").remedy("write it like \"GET /clusters/*\", with no host");
    let [method, path] = field.str()?.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err(malformed());
    };
    if !METHODS.contains(&method) {
        return Err(field.error(format!("unknown method `{method}`")).remedy(suggestion(method, METHODS)));
    }
    if !path.starts_with('/') && !path.starts_with("**") {
        return Err(malformed());
    }
    if path.contains('?') {
        return Err(field
            .error("a request is matched without its query")
            .remedy("remove `?` and what follows it"));
    }
    Ok(Target::Request { method: method.into(), path: path.into() })
}

fn operation(field: &Field, format: Format) -> Result<Target> {
    let name = field.text()?;
    let known: BTreeSet<&str> =
        APIS.iter().flat_map(|api| api.routes()).map(|route| route.operation).collect();
    let unknown = || field.error(format!("unknown operation `{name}`"));
    let Some((api, _)) = name.split_once('.').filter(|(api, rest)| !api.is_empty() && !rest.is_empty())
    else {
        return Err(unknown().remedy(
            match known.iter().find(|known| known.ends_with(&format!(".{name}"))) {
                Some(known) => format!("did you mean `{known}`?"),
                None => "write the API, a dot and the operation, like \"eks.DescribeCluster\"".into(),
            },
        ));
    };
    // An API that provoke does not model may still be stubbed or recorded, so any name goes there.
    let prefix = format!("{}.", api.to_lowercase());
    let siblings: Vec<&str> = known.into_iter().filter(|known| known.starts_with(&prefix)).collect();
    // Of EC2 and the like it serves a call or two, and the others are derived, moto's or a stub's.
    let is_modelled = APIS.iter().any(|modelled| modelled.name.eq_ignore_ascii_case(api));
    let is_derived = format == Format::Two && APIS.iter().any(|api| api.may_derive(&name));
    if is_modelled && !is_derived && !siblings.contains(&name.as_str()) {
        return Err(unknown().remedy(suggestion(&name, siblings)));
    }
    Ok(Target::Operation(name))
}

fn effect(table: &Table, format: Format) -> Result<Effect> {
    table.needs_format_2(format, &Lapse::ALL.map(Lapse::name))?;
    let mut lapse = None;
    for each in Lapse::ALL {
        if table.or_default(each.name(), Field::bool)? {
            lapse = Some(each);
        }
    }
    let effect = Effect {
        edits: edits(table)?,
        status: table.optional("status", status)?,
        body: table.optional("body", body)?,
        delay: table.optional("delay", Field::duration)?,
        hang: table.or_default("hang", Field::bool)?,
        truncate: table.optional("truncate", |field| field.at_least(0))?,
        reset: table.or_default("reset", Field::bool)?,
        lapse,
    };
    if effect == Effect::default() {
        let remedy = format!("add one of: {}, {}", EDITS.join(", "), OTHER_EFFECTS.join(", "));
        return Err(table.error("this fault has no effect").remedy(remedy));
    }
    let mut earlier: Vec<&str> = Vec::new();
    for name in table.names().filter(|name| EDITS.contains(name) || OTHER_EFFECTS.contains(name)) {
        let Some(field) = table.get(name)?.filter(|field| field.value != false) else { continue };
        if let Some(other) = earlier.iter().find(|other| excludes(name, other) || excludes(other, name)) {
            return Err(field.error(format!("`{name}` contradicts `{other}`")).remedy("keep one of them"));
        }
        earlier.push(name);
    }
    let is_lost = effect.hang || effect.reset || effect.status.is_some_and(|status| status >= 400);
    if lapse == Some(Lapse::CarriedOut) && !is_lost {
        return Err(table
            .required("carried_out", "")?
            .error("`carried_out` is for a request whose reply is lost")
            .remedy("add a `status` of 400 or more, `reset = true` or `hang = true`"));
    }
    Ok(effect)
}

/// Whether the effect `first` leaves nothing for `second` to act on.
fn excludes(first: &str, second: &str) -> bool {
    match first {
        "hang" | "reset" => second != "delay" && second != "carried_out",
        "ignore" | "stale" => ["status", "carried_out", "ignore", "stale"].contains(&second),
        "body" => EDITS.contains(&second),
        _ => false,
    }
}

/// The edits, in the order in which they are written.
pub(super) fn edits(table: &Table) -> Result<Vec<Edit>> {
    let mut seen = BTreeSet::new();
    let mut edit = |field: &Field, change: Change| {
        let path = json_path(field)?;
        if !seen.insert(path.clone()) {
            return Err(field.error(format!("this fault changes `{path}` twice")).remedy("keep one change"));
        }
        Ok(Edit { path, change })
    };
    let mut edits = Vec::new();
    for name in table.names().filter(|name| EDITS.contains(name)) {
        edits.extend(table.or_default(name, |field| match name {
            "null" => field.each(|path| edit(path, Change::Null)),
            "remove" => field.each(|path| edit(path, Change::Remove)),
            "empty" => field.each(|path| edit(path, Change::Empty)),
            _ => field.entries(|path, new| edit(path, Change::Set(new.value.clone()))),
        })?);
    }
    Ok(edits)
}

fn json_path(field: &Field) -> Result<String> {
    let path = field.text()?;
    match json_path::parse(&path) {
        Ok(_) => Ok(path),
        Err(why) => Err(field.error(&why).remedy(why.its_remedy().unwrap_or_default())),
    }
}

fn status(field: &Field) -> Result<u16> {
    field.number(200..=599)
}

fn body(field: &Field) -> Result<String> {
    match &field.value {
        Value::String(text) => Ok(text.clone()),
        Value::Object(_) | Value::Array(_) => Ok(field.value.to_string()),
        _ => Err(field.must_be("a string, or an object or list to send as JSON")),
    }
}

fn host(field: &Field) -> Result<String> {
    let host = field.text()?;
    if !host.chars().all(|c| c.is_ascii_alphanumeric() || "*.-_".contains(c)) {
        return Err(field
            .must_be("a host name")
            .remedy("write it like \"*.example.com\", with no scheme or port"));
    }
    Ok(host.to_ascii_lowercase())
}

fn header(name: &Field, value: &Field) -> Result<(String, String)> {
    let (key, text) = (name.text()?, value.scalar()?);
    HeaderName::try_from(&key).map_err(|_| name.error(format!("`{key}` is not a valid header name")))?;
    HeaderValue::try_from(&text).map_err(|_| value.must_be("one line with no control characters"))?;
    Ok((key, text))
}
