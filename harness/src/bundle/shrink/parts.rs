//! The blocks and attributes of a configuration, and its text without some of them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Body, Structure};
use regex::Regex;
use serde_json::Value;

use crate::scenario::{is_variable_file, parse_code};

/// The way to a block or an attribute, such as `resource.aws_eks_cluster.main`, `vpc_config`, `subnet_ids`.
/// It names no file, so that a part leaves the configuration before a change and after it together.
pub(super) type Address = Vec<String>;

/// The text of each configuration file.
pub(super) type Files = BTreeMap<PathBuf, String>;

enum Position {
    Span(Range<usize>),
    /// The keys that lead to it in a JSON file.
    Keys(Vec<String>),
}

pub(super) struct Parts {
    files: Files,
    /// In the order of the files.
    places: Vec<(Address, PathBuf, Position)>,
}

impl Parts {
    /// A file that does not parse has no parts, and stays whole.
    pub fn of(files: Files) -> Self {
        let mut places = Vec::new();
        for (path, text) in &files {
            let mut found = Vec::new();
            if path.extension().is_some_and(|extension| extension == "json") {
                json_parts(&serde_json::from_str(text).unwrap_or_default(), &[], &mut found);
            } else if let Some(body) = parse_code(text) {
                hcl_parts(&body, &[], &mut found);
            }
            // A value leaves together with its variable.
            if is_variable_file(path) {
                found = values(text, found);
            }
            places.extend(found.into_iter().map(|(address, place)| (address, path.clone(), place)));
        }
        Self { files, places }
    }

    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.places.iter().map(|(address, ..)| address)
    }

    pub fn without(&self, gone: &[&Address]) -> Files {
        let cut = |(path, text): (&PathBuf, &String)| {
            let places =
                self.places.iter().filter(|(address, file, _)| file == path && gone.contains(&address));
            (path.clone(), remove(text, places.map(|(.., place)| place).collect()))
        };
        self.files.iter().map(cut).collect()
    }
}

/// The parts of a file of variables.
fn values(text: &str, found: Vec<(Address, Position)>) -> Vec<(Address, Position)> {
    let address = |name: &str| vec![format!("variable.{name}")];
    match serde_json::from_str(text) {
        Ok(Value::Object(all)) => {
            all.keys().map(|name| (address(name), Position::Keys(vec![name.clone()]))).collect()
        }
        _ => found
            .into_iter()
            .filter(|it| it.0.len() == 1)
            .map(|(name, place)| (address(&name[0]), place))
            .collect(),
    }
}

/// The elements of a list or an object, at any depth.
fn elements(value: &Expression, parent: &[String], found: &mut Vec<(Address, Position)>) {
    let all: Vec<(Option<Range<usize>>, &Expression)> = match value {
        Expression::Array(items) => items.iter().map(|item| (item.span(), item)).collect(),
        Expression::Object(items) => items.iter().map(|(key, item)| (key.span(), item.expr())).collect(),
        _ => Vec::new(),
    };
    for (position, (start, item)) in all.into_iter().enumerate() {
        let address = [parent, &[format!("[{position}]")]].concat();
        found.extend(
            start
                .zip(item.span())
                .map(|(start, end)| (address.clone(), Position::Span(start.start..end.end))),
        );
        elements(item, &address, found);
    }
}

fn hcl_parts(body: &Body, parent: &[String], found: &mut Vec<(Address, Position)>) {
    let mut seen: BTreeMap<String, usize> = BTreeMap::new();
    for structure in body {
        let name = match structure {
            Structure::Attribute(attribute) => attribute.key.as_str().into(),
            Structure::Block(block) => {
                let labels = block.labels.iter().map(|label| label.as_str());
                std::iter::once(block.ident.as_str()).chain(labels).collect::<Vec<_>>().join(".")
            }
        };
        let count = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_default();
        let address = [parent, &[if count == 0 { name } else { format!("{name}#{count}") }]].concat();
        found.extend(structure.span().map(|span| (address.clone(), Position::Span(span))));
        match structure {
            Structure::Block(block) => hcl_parts(&block.body, &address, found),
            Structure::Attribute(attribute) => elements(&attribute.value, &address, found),
        }
    }
}

fn json_parts(value: &Value, keys: &[String], found: &mut Vec<(Address, Position)>) {
    for (key, member) in value.as_object().into_iter().flatten() {
        let keys = [keys, std::slice::from_ref(key)].concat();
        let heading = match &*keys[0] {
            "resource" | "data" | "ephemeral" => 3,
            "terraform" | "locals" => 1,
            _ => 2,
        };
        if let Some((heading, rest)) = keys.split_at_checked(heading) {
            found.push(([&[heading.join(".")], rest].concat(), Position::Keys(keys.clone())));
        }
        json_parts(member, &keys, found);
    }
}

/// `places` are in the order of the file.
fn remove(text: &str, places: Vec<&Position>) -> String {
    let (mut kept, mut from, mut document) = (String::new(), 0, None::<Value>);
    for place in places {
        match place {
            Position::Span(span) if span.start < from => {}
            Position::Span(span) => {
                kept += &text[from..span.start];
                let after = &text[span.end..];
                let after = after.trim_start_matches(' ').strip_prefix(',').unwrap_or(after);
                from = text.len() - close_gap(&mut kept, after).len();
            }
            Position::Keys(keys) => {
                remove_key(
                    document.get_or_insert_with(|| serde_json::from_str(text).unwrap_or_default()),
                    keys,
                );
            }
        }
    }
    match document {
        Some(document) => format!("{document:#}\n"),
        None if from == 0 => text.into(),
        None => realigned(&(kept + &text[from..])),
    }
}

/// Lines up the equals signs again, once a long name has gone, and closes an emptied block. The lines of a heredoc may look the same, and must stay.
fn realigned(text: &str) -> String {
    static ASSIGNMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^( *)([\w-]+) +(= .*[^{\[(\n]\n)$").expect("valid"));
    static EMPTIED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\n\s*\}").expect("valid"));
    if text.contains("<<") {
        return text.into();
    }
    let text = EMPTIED.replace_all(text, "{}");
    let parts = |line| ASSIGNMENT.captures(line).map(|found| found.extract::<3>().1);
    let lines = Vec::from_iter(text.split_inclusive('\n').map(|line| (line, parts(line))));
    let mut aligned = String::new();
    for run in lines.chunk_by(|above, below| above.1.zip(below.1).is_some_and(|(a, b)| a[0] == b[0])) {
        let width = run.iter().filter_map(|(_, parts)| Some((*parts)?[1].len())).max().unwrap_or(0);
        for (line, parts) in run {
            aligned += &parts
                .map_or(line.to_string(), |[indent, name, rest]| format!("{indent}{name:width$} {rest}"));
        }
    }
    aligned
}

/// Takes with a part its own lines, the comments on it and a blank line. Returns what is left of `after`.
fn close_gap<'a>(before: &mut String, after: &'a str) -> &'a str {
    let is_comment = |line: &str| ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
    let last_line = |text: &str| text.rfind('\n').map_or(0, |at| at + 1);
    let (rest_of_line, after_line) = after.split_once('\n').unwrap_or((after, ""));
    if !before[last_line(before)..].trim().is_empty() {
        let after = after.trim_start_matches(' ');
        if after.starts_with([']', '}']) && before.ends_with(", ") {
            before.truncate(before.len() - 2);
            before.push_str(if after.starts_with('}') { " " } else { "" });
        }
        return after;
    } else if !rest_of_line.trim().is_empty() && !is_comment(rest_of_line) {
        return after;
    }
    before.truncate(last_line(before));
    while let Some(start) = before.strip_suffix('\n').map(last_line).filter(|at| is_comment(&before[*at..])) {
        before.truncate(start);
    }
    if before.ends_with("\n\n") && (after_line.trim_start().starts_with('}') || after_line.is_empty()) {
        before.pop();
    }
    let opens = before.is_empty() || before.ends_with("\n\n") || before.ends_with("{\n");
    if opens { after_line.trim_start_matches('\n') } else { after_line }
}

/// The CLIs refuse a resource type with no resource under it, so an empty heading goes too.
fn remove_key(value: &mut Value, keys: &[String]) {
    let Some(((key, rest), members)) = keys.split_first().zip(value.as_object_mut()) else { return };
    if let Some(member) = members.get_mut(key) {
        remove_key(member, rest);
    }
    if rest.is_empty() {
        members.shift_remove(key);
    }
    for kind in ["resource", "data", "ephemeral"] {
        if let Some(types) = members.get_mut(kind).and_then(Value::as_object_mut) {
            types.retain(|_, named| named.as_object().is_none_or(|named| !named.is_empty()));
        }
    }
}
