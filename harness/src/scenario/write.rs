//! From a [`Scenario`] to HCL, laid out as `terraform fmt` would leave it.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use humantime::format_duration;
use serde_json::{Value, json};

use super::constant::constant;
use super::syntax::File;
use super::{Budget, Change, Edit, Fault, Format, ObjectChange, Outside, Scenario, Step, Stub, Target};

/// A list or object longer than this takes a line for each element.
const WIDTH: usize = 72;

/// A value as an HCL expression. Its lines after the first are indented as if it began at the margin.
pub(crate) fn hcl_value(value: &Value) -> String {
    let (open, items, close) = match value {
        Value::String(text) => return quote(text),
        Value::Array(items) if !items.is_empty() => {
            let items: Vec<String> = items.iter().map(hcl_value).collect();
            if let Some(line) = one_line(items.join(", ")) {
                return format!("[{line}]");
            }
            ('[', items.iter().map(|item| format!("{item},\n")).collect(), ']')
        }
        Value::Object(items) if !items.is_empty() => {
            let items: Vec<_> = items.iter().map(|(name, value)| (key(name), hcl_value(value))).collect();
            let pairs: Vec<_> = items.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            if let Some(line) = one_line(pairs.join(", ")) {
                return format!("{{ {line} }}");
            }
            ('{', aligned(&items), '}')
        }
        other => return other.to_string(),
    };
    format!("{open}\n{}{close}", indented(&items))
}

fn one_line(text: String) -> Option<String> {
    (text.len() <= WIDTH && !text.contains('\n')).then_some(text)
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.replace("${", "$${").replace("%{", "%%{").chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            _ if c.is_control() || c == '\u{feff}' => quoted += &format!("\\u{:04x}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

fn key(name: &str) -> String {
    let bare = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        && !["null", "true", "false"].contains(&name)
        && name.split('-').next() != Some("for");
    if bare { name.into() } else { quote(name) }
}

/// Lines up the `=` of neighbouring lines. A value of several lines stands alone.
fn aligned(items: &[(String, String)]) -> String {
    let mut text = String::new();
    for group in items.chunk_by(|above, below| !above.1.contains('\n') && !below.1.contains('\n')) {
        let width = group.iter().map(|(name, _)| name.chars().count()).max().unwrap_or_default();
        text.extend(group.iter().map(|(name, value)| format!("{name:width$} = {value}\n")));
    }
    text
}

fn indented(text: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".into() } else { format!("  {line}\n") }).collect()
}

/// The contents of a file or a block.
#[derive(Default)]
struct Body {
    attributes: Vec<(String, String)>,
    blocks: Vec<String>,
}

impl Body {
    /// Takes the members of a JSON object as attributes, but for those that are null or empty.
    fn new(attributes: &Value) -> Self {
        let is_set = |value: &Value| ![Value::Null, json!([]), json!({})].contains(value);
        let attributes = attributes.as_object().into_iter().flatten().filter(|(_, value)| is_set(value));
        Self {
            attributes: attributes.map(|(name, value)| (name.clone(), hcl_value(value))).collect(),
            blocks: vec![],
        }
    }

    fn text(&self) -> String {
        let attributes = Some(aligned(&self.attributes)).filter(|text| !text.is_empty());
        attributes.iter().chain(&self.blocks).map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    fn block(&self, kind: &str, label: Option<&str>) -> String {
        let head = label.map_or_else(|| kind.into(), |label| format!("{kind} {}", quote(label)));
        match self.text() {
            text if text.is_empty() => format!("{head} {{}}\n"),
            text => format!("{head} {{\n{}}}\n", indented(&text)),
        }
    }

    fn add(&mut self, kind: &str, label: Option<&str>, attributes: &Value) {
        self.blocks.push(Body::new(attributes).block(kind, label));
    }
}

fn duration(duration: Option<Duration>) -> Option<String> {
    duration.map(|duration| format_duration(duration).to_string())
}

fn path(path: &Path) -> String {
    path.display().to_string()
}

fn target_name(target: &Target) -> &'static str {
    match target {
        Target::Request { .. } => "request",
        Target::Operation(_) => "operation",
    }
}

/// A reply's body as an object, which is easier to read, wherever that loads as the very same text.
fn reply_body(text: &str) -> Value {
    let loads_back = |value: &Value| {
        // The extra brackets stand for the blocks around it, which count towards the limit on nesting.
        let file = File::new("", format!("body = [[{}]]", hcl_value(value)));
        let loaded = file.parse().ok().and_then(|body| constant(&body.get_attribute("body")?.value).ok());
        loaded.is_some_and(|loaded| serde_json::to_string(&loaded[0][0]).is_ok_and(|again| again == text))
    };
    let value = serde_json::from_str(text).ok();
    value
        .filter(|value: &Value| value.as_object().is_some_and(|items| !items.is_empty()))
        .filter(loads_back)
        .unwrap_or(text.into())
}

impl Scenario {
    /// The text of a `scenario.hcl` that loads as this scenario.
    pub fn to_hcl(&self) -> String {
        let mut body = Body::new(&json!({
            "format": (self.format == Format::Two).then_some(2),
            "title": self.title,
            "report": self.report,
            "nightly": self.nightly.then_some(true),
            "state": self.state.as_deref().map(path),
            "recording": self.recording.as_deref().map(path),
            "moto": self.moto.then_some(true),
            "presume": self.presume,
            "openapi": self.openapi.as_deref().map(super::save::place).map(path),
            "corrections": self.corrections.as_deref().map(path),
            "conventions": self.conventions.then_some(true),
            "shapes": self.shapes.as_deref().map(path),
        }));
        if let Some(cli) = &self.cli {
            body.add(
                "cli",
                Some(&cli.name.to_string()),
                &json!({ "version": cli.version, "fixed_in": cli.fixed_in }),
            );
        }
        for provider in &self.providers {
            let versions = json!({ "version": provider.version, "fixed_in": provider.fixed_in });
            body.add("provider", Some(&provider.source.to_string()), &versions);
        }
        if let Some(cluster) = &self.cluster {
            body.add("cluster", None, &json!({ "version": cluster.version }));
        }
        for (name, answer) in [("localhost", self.localhost), ("pod", self.pod)] {
            if let Some(answer) = answer {
                body.add("decoy", Some(name), &json!({ "answer": answer.to_string() }));
            }
        }
        if let Some(scale) = &self.scale {
            body.add("scale", Some(&scale.variable), &json!({ "sizes": scale.sizes }));
        }
        body.blocks.extend(self.stubs.iter().map(stub).chain(self.steps.iter().map(step)));
        body.text()
    }
}

fn stub(stub: &Stub) -> String {
    let attributes = json!({
        "host": stub.host,
        target_name(&stub.target): stub.target.to_string(),
        "status": (stub.status != 200).then_some(stub.status),
        "headers": stub.headers,
        "body": (!stub.body.is_empty()).then(|| reply_body(&stub.body)),
    });
    Body::new(&attributes).block("stub", None)
}

fn step(step: &Step) -> String {
    let mut body = Body::new(&json!({
        "command": step.command.to_string(),
        "config": step.config.as_deref().map(path),
        "address": step.address,
        "id": step.id,
        "targets": step.targets,
        "replace": step.replace,
        "refresh": step.skip_refresh.then_some(false),
        "var_files": step.var_files.iter().map(|file| path(file)).collect::<Vec<_>>(),
        "versions": step.versions,
        "parallelism": step.parallelism,
        "variables": step.variables,
        "env": step.env,
    }));
    body.blocks.extend(step.outside.iter().map(Outside::to_hcl));
    let budget = &step.budget;
    if *budget != Budget::default() {
        let limits = json!({
            "requests": budget.requests,
            "bytes": budget.bytes,
            "time": duration(budget.time),
            "stop_after_time": duration(budget.stop_after_time),
            "stop_after_real_time": duration(budget.stop_after_real_time),
            "stop_after_repeats": budget.stop_after_repeats,
        });
        body.add("budget", None, &limits);
    }
    body.blocks.extend(step.faults.iter().map(Fault::to_hcl));
    for expect in &step.expects {
        let kind = expect.kind.map_or_else(|| "error".into(), |kind| kind.to_string());
        body.add("expect", Some(&kind), &json!({ "matches": expect.matches }));
    }
    for pattern in &step.plans {
        body.add("expect", Some("plan"), &json!({ "matches": Some(pattern).filter(|it| !it.is_empty()) }));
    }
    body.block("step", Some(&step.name))
}

fn change_name(change: &Change) -> &'static str {
    match change {
        Change::Null => "null",
        Change::Remove => "remove",
        Change::Empty => "empty",
        Change::Set(_) => "set",
    }
}

/// Edits of one kind share an attribute, at the place of the first of them.
fn add_edits(attributes: &mut Value, edits: &[Edit]) {
    for edit in edits {
        let slot = &mut attributes[change_name(&edit.change)];
        match (&edit.change, &mut *slot) {
            (Change::Set(value), _) => slot[&edit.path] = value.clone(),
            (_, Value::Null) => *slot = json!(edit.path),
            (_, Value::Array(paths)) => paths.push(json!(edit.path)),
            (_, first) => *first = json!([first, edit.path]),
        }
    }
}

impl Outside {
    /// An `outside` block.
    pub fn to_hcl(&self) -> String {
        let attributes = match self {
            Self::Object { resource, change: ObjectChange::Delete } => {
                json!({"resource": resource, "delete": true})
            }
            Self::Object { resource, change: ObjectChange::Edit(edits) } => {
                let mut attributes = json!({"resource": resource});
                add_edits(&mut attributes, edits);
                attributes
            }
            Self::DeletedManifest(manifest) => json!({"manifest": manifest, "delete": true}),
            Self::Manifest(manifest) => json!({"manifest": manifest}),
            Self::Folder(folder) => json!({"config": path(&super::save::place_of_outside(folder))}),
        };
        Body::new(&attributes).block("outside", None)
    }
}

impl Fault {
    /// A `fault` block.
    pub fn to_hcl(&self) -> String {
        let effect = &self.effect;
        let mut attributes = json!({
            target_name(&self.target): self.target.to_string(),
            "after": (self.after > 0).then_some(self.after),
            "times": self.times,
            "delay": duration(effect.delay),
            "status": effect.status,
            "body": effect.body.as_deref().map(reply_body),
            "truncate": effect.truncate,
            "hang": effect.hang.then_some(true),
            "reset": effect.reset.then_some(true),
        });
        if let Some(lapse) = effect.lapse {
            attributes[lapse.name()] = true.into();
        }
        add_edits(&mut attributes, &effect.edits);
        Body::new(&attributes).block("fault", None)
    }
}

/// JSON on one line, cut to a length that suits a summary.
fn brief(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.change {
            Change::Set(value) => write!(f, "set {} = {}", self.path, brief(value)),
            change => write!(f, "{} {}", change_name(change), self.path),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let effect = &self.effect;
        let mut effects: Vec<String> = Vec::new();
        effects.extend(duration(effect.delay).map(|delay| format!("delay {delay}")));
        effects.extend(effect.status.map(|status| format!("status {status}")));
        effects.extend(effect.body.as_deref().map(|body| format!("body {}", brief(&body.into()))));
        effects.extend(effect.edits.iter().map(Edit::to_string));
        effects.extend(effect.truncate.map(|bytes| format!("truncate {bytes}")));
        if effect.hang {
            effects.push("hang".into());
        }
        if effect.reset {
            effects.push("reset".into());
        }
        effects.extend(effect.lapse.map(|lapse| lapse.name().replace('_', " ")));
        write!(f, "{}: {}", self.target, effects.join(", "))?;

        let after = (self.after > 0).then(|| format!("after {}", self.after));
        let times = self.times.map(|times| if times == 1 { "once".into() } else { format!("{times} times") });
        let timing: Vec<String> = after.into_iter().chain(times).collect();
        if timing.is_empty() { Ok(()) } else { write!(f, " ({})", timing.join(", ")) }
    }
}
