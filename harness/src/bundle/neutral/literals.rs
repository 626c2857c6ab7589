//! Every place in a saved scenario that holds something which the user wrote.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bytes::Bytes;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::base::error::{Context, Result};
use crate::base::http::Headers;
use crate::scenario::{
    Change, Code, FILE_NAME, LOCK_FILE, Role, Scenario, Step, Target, decode, files_under,
};
use crate::trace::har;

/// Says what a literal is to be.
pub(super) type Rewrite<'a> = dyn FnMut(&str, Origin) -> String + 'a;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    User,
    /// It has met a request or a resource, so a word of the user's in it comes from another literal.
    Echo,
    /// It is the user's, and there is no use in changing it.
    Needed,
}

/// The headers by which a recorded message is understood.
const OWN_HEADERS: [&str; 4] = ["content-type", "content-encoding", "content-length", "x-amz-target"];
/// The parts of an OpenAPI document that describe nothing to a program.
const PROSE: [&str; 7] = ["description", "summary", "title", "example", "examples", "default", "contact"];

pub(super) struct Contents {
    scenario: Scenario,
    files: Vec<(PathBuf, Vec<u8>)>,
    code_files: BTreeSet<PathBuf>,
    /// The names in its configurations. An object's key that is one of them says nothing new.
    names: BTreeSet<String>,
}

impl Contents {
    pub fn of(scenario: &Scenario) -> Result<Self> {
        let names = files_under(&scenario.dir)?.into_iter().filter(|file| file != Path::new(FILE_NAME));
        let files = names.map(|file| fs::read(scenario.dir.join(&file)).map(|bytes| (file, bytes)));
        let files: Vec<_> = files.collect::<Result<_, _>>().or_machine("cannot read the scenario's copy")?;
        let code_files = scenario.code_files()?;
        let texts = files.iter().filter(|(file, _)| code_files.contains(file)).filter_map(|it| decode(&it.1));
        let names = texts.filter_map(|text| Some(Code::parse(&text)?.names)).flatten().collect();
        Ok(Self { scenario: scenario.clone(), files, code_files, names })
    }

    /// Writes the scenario, with each literal rewritten, into the empty folder `to`.
    pub fn write(&self, to: &Path, rewrite: &mut Rewrite) -> Result<()> {
        for (file, bytes) in &self.files {
            let contents = self.file(file, bytes, rewrite)?;
            let path = to.join(path_of(file, rewrite));
            let write = || {
                fs::create_dir_all(path.parent().unwrap_or(to))?;
                fs::write(&path, contents)?;
                fs::set_permissions(&path, self.scenario.dir.join(file).metadata()?.permissions())
            };
            write().or_machine(format_args!("cannot write {}", path.display()))?;
        }
        fs::write(to.join(FILE_NAME), self.scenario(rewrite).to_hcl()).or_machine("cannot write a scenario")
    }

    fn scenario(&self, rewrite: &mut Rewrite) -> Scenario {
        let mut scenario = self.scenario.clone();
        let Scenario { state, recording, openapi, corrections, stubs, steps, report, .. } = &mut scenario;
        for file in [state, recording, openapi, corrections].into_iter().flatten() {
            *file = path_of(file, rewrite);
        }
        if let Some(link) = report {
            rewrite(link, Origin::Needed);
        }
        for stub in stubs {
            for text in stub.host.iter_mut().chain(stub.headers.values_mut()) {
                *text = rewrite(text, Origin::User);
            }
            target(&mut stub.target, Origin::User, rewrite);
            stub.body = document(&stub.body, rewrite);
        }
        for step in steps {
            self.step(step, rewrite);
        }
        scenario
    }

    fn step(&self, step: &mut Step, rewrite: &mut Rewrite) {
        let outside = step.outside.iter_mut().map(|outside| &mut outside.config);
        for file in step.var_files.iter_mut().chain(&mut step.config).chain(outside) {
            *file = path_of(file, rewrite);
        }
        for value in step.variables.values_mut() {
            *value = json(value, &|key| self.names.contains(key), rewrite);
        }
        let setting = |(name, value): (&String, &String)| {
            (
                if name.starts_with("TF_VAR_") { name.clone() } else { rewrite(name, Origin::User) },
                rewrite(value, Origin::User),
            )
        };
        step.env = step.env.iter().map(setting).collect();
        step.id = step.id.as_ref().map(|id| rewrite(id, Origin::User));
        for address in step.targets.iter_mut().chain(&mut step.replace).chain(&mut step.address) {
            *address = quoted_parts(address, Origin::User, rewrite);
        }
        for fault in &mut step.faults {
            target(&mut fault.target, Origin::Echo, rewrite);
            if let Some(body) = &mut fault.effect.body {
                *body = document(body, rewrite);
            }
            for edit in &mut fault.effect.edits {
                edit.path = quoted_parts(&edit.path, Origin::Echo, rewrite);
                if let Change::Set(value) = &mut edit.change {
                    *value = json(value, &is_field, rewrite);
                }
            }
        }
    }

    fn file(&self, file: &Path, bytes: &[u8], rewrite: &mut Rewrite) -> Result<Vec<u8>> {
        let is = |named: &Option<PathBuf>| {
            named.as_ref().is_some_and(|it| self.scenario.dir.join(it) == self.scenario.dir.join(file))
        };
        let Some(text) = decode(bytes).filter(|text| !text.contains('\0') && !is(&self.scenario.corrections))
        else {
            rewrite(&format!("all that is in {}", file.display()), Origin::Needed);
            return Ok(bytes.into());
        };
        let as_json = || serde_json::from_str::<Value>(&text).ok();
        let is_code = self.code_files.contains(file) || file.ends_with(LOCK_FILE);
        let rewritten = if is(&self.scenario.recording) {
            recording(&text, rewrite)?
        } else if is(&self.scenario.openapi) {
            rewrite(&format!("the paths and the shapes in {}", file.display()), Origin::Needed);
            let description = serde_saphyr::from_str(&text).or_input("cannot read the OpenAPI document")?;
            format!("{:#}\n", prose(&description, rewrite))
        } else if let Some(mut state) = as_json().filter(|_| is(&self.scenario.state)) {
            self.state(&mut state, rewrite);
            format!("{state:#}\n")
        } else if let Some(value) = as_json().filter(|_| is_code) {
            let is_variables = file.to_string_lossy().ends_with(".tfvars.json");
            format!("{:#}\n", self.json_code(&value, if is_variables { 1 } else { 0 }, &[], rewrite))
        } else if let Some(code) = Code::parse(&text).filter(|_| is_code) {
            if file.ends_with(LOCK_FILE) { code.without_comments() } else { self.code(&code, rewrite) }
        } else {
            rewrite(&text, Origin::User)
        };
        Ok(rewritten.into())
    }

    fn code(&self, code: &Code, rewrite: &mut Rewrite) -> String {
        code.rewritten(|literal| match literal.role {
            Role::Structure => literal.text.clone(),
            Role::Key if self.names.contains(&literal.text) => literal.text.clone(),
            Role::ModuleSource => module_source(&literal.text, rewrite),
            Role::Text | Role::Number | Role::Key => rewrite(&literal.text, Origin::User),
        })
    }

    /// A configuration in JSON, in which a string is a template. The keys of the first `headings` levels are names.
    fn json_code(&self, value: &Value, headings: usize, keys: &[&str], rewrite: &mut Rewrite) -> Value {
        match (value, keys) {
            (_, ["terraform", "required_providers" | "required_version"])
            | (_, ["provider", _, "alias" | "version"] | ["module", _, "version" | "providers"])
            | (
                _,
                ["variable", _, "type"]
                | ["resource" | "data" | "ephemeral", _, _, "provider" | "depends_on"],
            ) => value.clone(),
            (Value::String(source), ["module", _, "source"]) => module_source(source, rewrite).into(),
            (Value::String(text), _) => {
                let (start, end) = ("a = <<PROVOKE\n", "\nPROVOKE\n");
                match Code::parse(&format!("{start}{text}{end}")).map(|code| self.code(&code, rewrite)) {
                    Some(whole) => whole[start.len()..whole.len() - end.len()].into(),
                    None => rewrite(text, Origin::User).into(),
                }
            }
            (Value::Array(items), _) => {
                items.iter().map(|it| self.json_code(it, headings, keys, rewrite)).collect()
            }
            (Value::Object(members), _) => {
                let labels = match keys.first() {
                    _ if headings > 0 => headings,
                    Some(&("resource" | "data" | "ephemeral")) => 3,
                    _ => 2,
                };
                let member = |(key, member): (&String, &Value)| {
                    let is_name = keys.len() < labels
                        || (headings == 0 && is_argument(keys, key))
                        || self.names.contains(key);
                    let name = if is_name { key.clone() } else { rewrite(key, Origin::User) };
                    let keys = if headings == 0 { [keys, &[key]].concat() } else { vec![""] };
                    (name, self.json_code(member, headings, &keys, rewrite))
                };
                members.iter().filter(|(key, _)| *key != "//").map(member).collect()
            }
            _ => json(value, &is_field, rewrite),
        }
    }

    fn state(&self, state: &mut Value, rewrite: &mut Rewrite) {
        let is_name = |key: &str| is_attribute(key) || self.names.contains(key);
        let mut values = |holder: &mut Value, keys: &[&str]| {
            for (_, value) in
                holder.as_object_mut().into_iter().flatten().filter(|it| keys.contains(&&**it.0))
            {
                *value = json(value, &is_name, rewrite);
            }
        };
        values(state, &["lineage", "check_results"]);
        for output in state.get_mut("outputs").and_then(Value::as_object_mut).into_iter().flatten() {
            values(output.1, &["value", "type"]);
        }
        let mut resources =
            Vec::from_iter(state.get_mut("resources").and_then(Value::as_array_mut).into_iter().flatten());
        for instance in
            resources.iter_mut().filter_map(|it| it.get_mut("instances")?.as_array_mut()).flatten()
        {
            values(instance, &["attributes", "attributes_flat", "identity", "index_key", "private"]);
            // The CLI works these out again.
            if let Some(members) = instance.as_object_mut() {
                members.retain(|key, _| !["dependencies", "sensitive_attributes"].contains(&&**key));
            }
        }
        for module in resources.iter_mut().filter_map(|it| it.get_mut("module")) {
            *module = quoted_parts(module.as_str().unwrap_or_default(), Origin::User, rewrite).into();
        }
    }
}

fn path_of(file: &Path, rewrite: &mut Rewrite) -> PathBuf {
    rewrite(&file.to_string_lossy(), Origin::User).into()
}

/// Another address would be fetched from a stranger.
fn module_source(source: &str, rewrite: &mut Rewrite) -> String {
    rewrite(source, if source.starts_with('.') { Origin::User } else { Origin::Needed })
}

fn target(target: &mut Target, origin: Origin, rewrite: &mut Rewrite) {
    if let Target::Request { path, .. } = target {
        *path = rewrite(path, origin);
    }
}

/// The keys in an address or in a JSONPath.
fn quoted_parts(text: &str, origin: Origin, rewrite: &mut Rewrite) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""[^"]*"|'[^']*'"#).expect("valid"));
    QUOTED.replace_all(text, |found: &Captures| rewrite(&found[0], origin)).into()
}

/// Whether a key has the look of a field that an API or a provider defines, and not of one that the user chose.
fn is_field(key: &str) -> bool {
    static FIELD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[A-Za-z_@#%]*([a-z][0-9]([A-Z_][A-Za-z_]*)?)?$").expect("valid"));
    FIELD.is_match(key)
}

/// The same, for the names of a provider's schema.
fn is_attribute(key: &str) -> bool {
    is_field(key) && !key.contains(char::is_uppercase)
}

/// The same, for a key that follows `keys` in a configuration in JSON.
fn is_argument(keys: &[&str], key: &str) -> bool {
    match keys {
        ["locals", ..] | ["variable" | "output" | "module", _, _, ..]
            if keys.get(2) != Some(&"validation") =>
        {
            false
        }
        _ => is_attribute(key) && !keys.last().is_some_and(|last| is_map(last)),
    }
}

/// Whether a field of this name usually holds a map, whose keys are the user's.
fn is_map(name: &str) -> bool {
    let endings = [
        "tags",
        "tags_all",
        "labels",
        "annotations",
        "variables",
        "triggers",
        "keepers",
        "selector",
        "input",
        "output",
    ];
    endings.iter().any(|ending| name.to_lowercase().ends_with(ending))
}

/// A state wraps a dynamic value in these.
fn is_typed(key: &str) -> bool {
    ["value", "type"].contains(&key)
}

fn json(value: &Value, is_name: &dyn Fn(&str) -> bool, rewrite: &mut Rewrite) -> Value {
    match value {
        Value::String(text) => rewrite(text, Origin::User).into(),
        Value::Number(number) => rewrite(&number.to_string(), Origin::User).parse().unwrap_or(1.into()),
        Value::Array(items) => items.iter().map(|item| json(item, is_name, rewrite)).collect(),
        Value::Object(members) => {
            let member = |(key, member): (&String, &Value)| {
                (
                    if is_name(key) { key.clone() } else { rewrite(key, Origin::User) },
                    json(
                        member,
                        if is_map(key) && member.is_object() { &is_typed } else { is_name },
                        rewrite,
                    ),
                )
            };
            members.iter().map(member).collect()
        }
        Value::Null | Value::Bool(_) => value.clone(),
    }
}

fn prose(value: &Value, rewrite: &mut Rewrite) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| prose(item, rewrite)).collect(),
        Value::Object(members) => {
            let member = |(key, member): (&String, &Value)| {
                // A schema may have a property of such a name.
                let is_schema = ["type", "$ref"].iter().any(|mark| member.get(mark).is_some());
                let is_prose = (PROSE.contains(&&**key) || key.starts_with("x-")) && !is_schema;
                (
                    key.clone(),
                    if is_prose { json(member, &is_field, rewrite) } else { prose(member, rewrite) },
                )
            };
            members.iter().map(member).collect()
        }
        _ => value.clone(),
    }
}

/// A query or a body, whose fields keep their names: in JSON, in XML or in a form.
fn document(text: &str, rewrite: &mut Rewrite) -> String {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"</?[\w:.?-]+( (xmlns[\w:]*|version|encoding)="[^"]*")*[/?]?>|(^|&)((Action|Version)=[\w-]+|[A-Za-z][A-Za-z_.-]*(\.[0-9]+[A-Za-z.]*)*=)"#)
            .expect("valid")
    });
    if let Ok(value @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        let changed = json(&value, &is_field, rewrite);
        return if changed == value { text.into() } else { changed.to_string() };
    }
    let (mut changed, mut from) = (String::new(), 0);
    for frame in FRAME.find_iter(text) {
        changed += &(rewrite(&text[from..frame.start()], Origin::User) + frame.as_str());
        from = frame.end();
    }
    changed + &rewrite(&text[from..], Origin::User)
}

fn message(headers: &mut Headers, body: &mut Bytes, rewrite: &mut Rewrite) {
    match str::from_utf8(body) {
        Ok(text) => *body = document(text, rewrite).into(),
        Err(_) => drop(rewrite("the recorded bodies that are not text", Origin::Needed)),
    }
    for (_, value) in headers.iter_mut().filter(|(name, _)| !OWN_HEADERS.contains(&name.as_str())) {
        *value = rewrite(value, Origin::User);
    }
}

fn recording(text: &str, rewrite: &mut Rewrite) -> Result<String> {
    let mut pages = har::read("the recording", text)?;
    for page in &mut pages {
        page.title.clear();
        for exchange in page.exchanges.to_mut() {
            let request = &mut exchange.request;
            for part in [&mut request.origin, &mut request.path] {
                *part = rewrite(part, Origin::User);
            }
            request.query = document(&request.query, rewrite);
            message(&mut request.headers, &mut request.body, rewrite);
            if let Some(reply) = &mut exchange.reply {
                message(&mut reply.headers, &mut reply.body, rewrite);
            }
            (exchange.operation, exchange.healthy) = (request.describe(), None);
        }
    }
    Ok(har::write(&pages))
}
