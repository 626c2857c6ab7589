//! One file with the finding's resource and those that it refers to, from the values that the tap saw. It has no module,
//! variable or name of the user's.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::schemas;
use super::trial::Trial;
use crate::base::error::{Context, Result};
use crate::base::profile::{self, KubernetesUse};
use crate::oracle::outcome::Outcome;
use crate::oracle::output::split_address;
use crate::oracle::{Finding, Likelihood};
use crate::plugin::render::{self, VARIABLE};
use crate::plugin::schema::Node;
use crate::plugin::value::sparse;
use crate::run::Job;
use crate::scenario::{
    Code, FILE_NAME, Format, Kind, Outside, Scenario, Source, Step, code_in, constant, parse_code,
};
use crate::store::Store;
use crate::trace::method::{APPLY, READ_DATA, VALIDATE_DATA};
use crate::trace::transition::Transition;
use crate::trace::value::{is_unknown, unknown};
use crate::trace::{Action, Call};

/// The attributes by which one resource refers to another, the likeliest first.
const HANDLES: [&str; 5] = ["id", "arn", "self_link", "email", "name"];

/// A call about one resource, and the position of its step.
#[derive(Clone, Copy)]
struct ResourceCall<'a> {
    step: usize,
    call: &'a Call,
    resource_type: &'a str,
    values: &'a Transition,
}

/// Writes it to a new folder within `parent`, and gives it if it shows the finding. `whole` has the steps up to that.
pub(super) fn flatten(
    first: &Outcome,
    finding: &Finding,
    whole: &Scenario,
    job: &Job,
    store: &Store,
    parent: &Path,
    trial: &mut Trial,
) -> Result<Option<Scenario>> {
    // Without its own settings, a provider dials localhost for another reason.
    if finding.kind == Kind::Misdirected || whole.scale.is_some() || is_flat(whole)? {
        return Ok(None);
    }
    let traces = first.trace.steps.iter().take(whole.steps.len()).enumerate();
    let calls = traces.flat_map(|(step, trace)| trace.calls.iter().map(move |call| (step, call)));
    let seen = Vec::from_iter(calls.filter_map(|(step, call)| {
        Some(ResourceCall {
            step,
            call,
            resource_type: call.resource_type.as_deref()?,
            values: call.transition.as_ref()?,
        })
    }));
    let last = whole.steps.len() - 1;
    let own = finding.call.map(|index| &first.trace.steps[last].calls[index]);
    let is_culprit = |it: &&ResourceCall| match own {
        Some(own) => std::ptr::eq(own, it.call),
        None => it.step == last && Some(it.resource_type) == finding.resource_type.as_deref(),
    };
    let Some(culprit) = seen.iter().rfind(is_culprit) else { return Ok(None) };
    let mut texts = Vec::new();
    // A crash on the configuration alone mostly needs no other object. Any other finding is more telling with them.
    let is_early = finding.kind == Kind::Panic && finding.likelihood == Likelihood::Certain;
    for (refers, presumes) in [(!is_early, false), (true, false), (false, true)] {
        let mut flat =
            Flat { seen: &seen, job, store, whole, refers, labels: Vec::new(), blocks: Vec::new() };
        let Some((text, mut scenario)) = flat.of(*culprit) else { continue };
        if presumes && scenario.format == Format::Two {
            scenario.presume = Some(true);
        }
        let written = (text, scenario.to_hcl());
        if texts.contains(&written) {
            continue;
        }
        let dir = parent.join(format!("flat-{}", texts.len()));
        let write = || {
            fs::create_dir_all(&dir)?;
            for file in
                [&whole.recording, &whole.openapi, &whole.corrections, &whole.shapes].into_iter().flatten()
            {
                fs::create_dir_all(dir.join(file).parent().unwrap_or(&dir))?;
                fs::copy(whole.dir.join(file), dir.join(file))?;
            }
            fs::write(dir.join("main.tf"), &written.0)?;
            fs::write(dir.join(FILE_NAME), &written.1)
        };
        write().or_machine("cannot write a scenario")?;
        texts.push(written);
        if let Ok(candidate) = Scenario::load(&dir)
            && trial.holds("trying one flat file", &candidate)?
        {
            return Ok(Some(candidate));
        }
    }
    Ok(None)
}

fn is_flat(scenario: &Scenario) -> Result<bool> {
    let (files, indirect) = (scenario.code_files()?, ["module", "var", "local", "for_each", "dynamic"]);
    let text =
        files.first().and_then(|file| fs::read_to_string(scenario.dir.join(file)).ok()).unwrap_or_default();
    Ok(files.len() == 1
        && Code::parse(&text).is_some_and(|it| !indirect.iter().any(|name| it.names.contains(*name))))
}

struct Flat<'a> {
    seen: &'a [ResourceCall<'a>],
    job: &'a Job,
    store: &'a Store,
    whole: &'a Scenario,
    /// Whether a value that came from another resource is written as a reference to that.
    refers: bool,
    /// The resources that are written, each with its address.
    labels: Vec<(ResourceCall<'a>, String)>,
    blocks: Vec<String>,
}

impl<'a> Flat<'a> {
    fn of(&mut self, culprit: ResourceCall<'a>) -> Option<(String, Scenario)> {
        let is_its_write = |it: &&ResourceCall| {
            let (own, is_new) =
                (culprit.values, culprit.values.prior.is_null() && !culprit.values.config.is_null());
            let is_same = own.prior.is_null() || own.prior.id() == it.values.new.id();
            it.step < culprit.step
                && is_write(it)
                && it.resource_type == culprit.resource_type
                && !is_new
                && is_same
        };
        let earlier = self.seen.iter().rfind(is_its_write).copied();
        let later = Some(culprit).filter(|it| !it.values.config.is_null()).or(earlier)?;
        let before = earlier.unwrap_or(later);
        let address = self.add(before, later)?;
        let changes = self.blocks.iter().any(|block| block.contains(&format!("var.{VARIABLE}")));

        let mut scenario = Scenario { state: None, ..self.whole.clone() };
        let steps = scenario.steps.drain(..).enumerate().skip(before.step).map(|(index, step)| Step {
            variables: BTreeMap::from_iter(
                (changes && index > before.step).then(|| (VARIABLE.into(), true.into())),
            ),
            address: step.address.map(|_| address.clone()),
            var_files: Vec::new(),
            targets: Vec::new(),
            replace: Vec::from_iter(step.replace.first().map(|_| address.clone())),
            config: None,
            outside: step
                .outside
                .iter()
                .filter_map(|it| about(it, culprit.resource_type, &address))
                .collect(),
            ..step
        });
        scenario.steps = steps.collect();
        let mut sources = BTreeMap::new();
        for (it, _) in &self.labels {
            let used = self.job.providers.iter().find(|used| used.source.name == it.call.provider)?;
            sources.entry(render::local_name(it.resource_type)).or_insert(&used.source);
        }
        scenario.providers.retain(|provider| sources.values().any(|source| **source == provider.source));
        for step in &mut scenario.steps {
            step.versions.retain(|name, _| sources.values().any(|source| source.is_called(name)));
        }
        if sources.values().any(|source| profile::of(&source.name).kubernetes == KubernetesUse::Client) {
            scenario.cluster.get_or_insert_default();
        }
        let mut blocks = Vec::from_iter(requirements(&sources));
        blocks.extend(sources.iter().filter_map(|(name, source)| self.provider(name, source)));
        if changes {
            blocks.push(render::variable());
        }
        blocks.append(&mut self.blocks);
        Some((blocks.join("\n\n") + "\n", scenario))
    }

    fn schemas(&self, provider: &str) -> Option<bytes::Bytes> {
        let used = self.job.providers.iter().find(|used| used.source.name == provider)?;
        Some(schemas::of(&used.binary, self.store))
    }

    /// Writes a resource after those that it refers to, and gives its address.
    fn add(&mut self, before: ResourceCall<'a>, after: ResourceCall<'a>) -> Option<String> {
        if let Some((_, address)) = self.labels.iter().find(|(it, _)| std::ptr::eq(it.call, before.call)) {
            return Some(address.clone());
        }
        let (resource_type, is_data) =
            (before.resource_type, [READ_DATA, VALIDATE_DATA].contains(&&*before.call.method));
        let schema = Node::of_type(&self.schemas(&before.call.provider)?, resource_type, is_data)?;
        let label = match self.labels.iter().filter(|(it, _)| it.resource_type == resource_type).count() {
            0 => "main".into(),
            others => format!("other_{others}"),
        };
        let address = format!("{resource_type}.{label}");
        self.labels.push((before, address.clone()));
        let [before, after] =
            [before, after].map(|it| self.linked(&schema, &sparse(&schema, &it.values.config.decode()), it));
        let head = format!("{} \"{resource_type}\" \"{label}\"", if is_data { "data" } else { "resource" });
        self.blocks.push(render::block(&head, render::body(&schema, &before, &after)).join("\n"));
        Some(address)
    }

    /// `value` with references, and with something for each unknown to become.
    fn linked(&mut self, node: &Node, value: &Value, of: ResourceCall<'a>) -> Value {
        match value {
            _ if is_unknown(value) => unknown(placeholder(node)),
            Value::Array(items) => items.iter().map(|item| self.linked(node, item, of)).collect(),
            Value::Object(members) => {
                let member = |(name, it): (&String, &Value)| {
                    (name.clone(), self.linked(node.child(name).unwrap_or(node), it, of))
                };
                members.iter().map(member).collect()
            }
            Value::String(text)
                if self.refers && text.len() > 2 && !["name", "tags", "labels"].contains(&&*node.name) =>
            {
                self.reference(text, of).map_or(value.clone(), render::expression_of)
            }
            _ => value.clone(),
        }
    }

    fn reference(&mut self, text: &str, from: ResourceCall<'a>) -> Option<String> {
        let creates = self.seen.iter().filter(|it| {
            let is_itself = from.values.prior.id().is_some_and(|id| Some(id) == it.values.new.id());
            it.call.action == Some(Action::Create)
                && is_write(it)
                && it.call.end <= from.call.start
                && !is_itself
        });
        // Most values refer to nothing, and need not be decoded to show that.
        let creates = creates.filter(|it| it.values.new.holds(text));
        let creates = Vec::from_iter(creates.map(|it| (*it, it.values.new.decode())));
        let (other, handle) = HANDLES
            .iter()
            .find_map(|handle| Some((creates.iter().find(|(_, new)| new[handle] == text)?.0, handle)))?;
        Some(format!("{}.{handle}", self.add(other, other)?))
    }

    /// The user's own block if it refers to nothing, and otherwise the settings that the fuzzer would give.
    fn provider(&self, name: &str, source: &Source) -> Option<String> {
        for (_, text) in code_in(&self.whole.dir).ok()? {
            let Some(body) = parse_code(&text) else { continue };
            let is_own = |it: &&hcl_edit::structure::Block| {
                it.has_exact_labels(&[name]) && !it.body.has_attribute("alias")
            };
            let own = body.get_blocks("provider").find(is_own).filter(|it| it.body.blocks().next().is_none());
            let settings = own.map(|it| {
                it.body.attributes().map(|it| Some((it.key.to_string(), constant(&it.value).ok()?)))
            });
            if let Some(settings) =
                settings.and_then(Iterator::collect::<Option<Value>>).filter(|it| *it != json!({}))
            {
                return self.provider_block(name, source, |_| settings);
            }
        }
        self.provider_block(name, source, |schema| crate::plugin::value::of_profile(schema, &source.name))
    }

    fn provider_block(
        &self,
        name: &str,
        source: &Source,
        settings: impl FnOnce(&Node) -> Value,
    ) -> Option<String> {
        let schema = schemas::settings(self.schemas(&source.name)?);
        let settings = settings(&schema);
        let lines = Some(render::body(&schema, &settings, &settings)).filter(|lines| !lines.is_empty())?;
        Some(render::block(&format!("provider \"{name}\""), lines).join("\n"))
    }
}

/// An outside change, if a flat file that has this one resource of its type has a use for it.
fn about(outside: &Outside, resource_type: &str, address: &str) -> Option<Outside> {
    match outside {
        Outside::Object { resource, change } if split_address(resource).0 == resource_type => {
            Some(Outside::Object { resource: address.into(), change: change.clone() })
        }
        Outside::Manifest(_) | Outside::DeletedManifest(_) => Some(outside.clone()),
        _ => None,
    }
}

fn is_write(seen: &ResourceCall) -> bool {
    seen.call.method == APPLY && !seen.values.config.is_null() && !seen.values.new.is_null()
}

/// The CLIs find HashiCorp's providers by their names alone.
fn requirements(sources: &BTreeMap<&str, &Source>) -> Option<String> {
    let others = sources.iter().filter(|(name, source)| source.to_string() != format!("hashicorp/{name}"));
    let others = Vec::from_iter(others.map(|(name, source)| (*name, *source)));
    (!others.is_empty()).then(|| render::requirements(others))
}

/// The tap does not see what an unknown value becomes, if the provider crashes before that.
fn placeholder(node: &Node) -> Value {
    match node.leaf.as_ref().map(|kind| kind.as_str().or(kind[0].as_str())) {
        Some(Some("number")) => json!(1),
        Some(Some("bool")) => json!(true),
        _ => json!("example"),
    }
}
