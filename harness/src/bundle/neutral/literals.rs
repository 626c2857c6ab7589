//! Every place in a saved scenario that holds something which the user wrote.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::documents::{document, is_argument, is_attribute, is_field, json, prose, quoted_parts, recording};
use crate::base::error::{Context, Result};
use crate::cloud::model::learnt;
use crate::scenario::{
    Change, Code, FILE_NAME, LOCK_FILE, ObjectChange, Outside, Role, Scenario, Step, Target, decode,
    files_under, plain_text,
};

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
        let Scenario { state, recording, openapi, corrections, shapes, stubs, steps, report, .. } =
            &mut scenario;
        for file in [state, recording, openapi, corrections, shapes].into_iter().flatten() {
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
        for outside in &mut step.outside {
            match outside {
                Outside::Folder(folder) => folder.config = path_of(&folder.config, rewrite),
                Outside::Manifest(manifest) | Outside::DeletedManifest(manifest) => {
                    *manifest = self.manifest(manifest, rewrite)
                }
                Outside::Object { resource, change } => {
                    *resource = quoted_parts(resource, Origin::User, rewrite);
                    if let ObjectChange::Edit(all) = change {
                        for edit in all {
                            edit.path = rewrite(&edit.path, Origin::User);
                            if let Change::Set(value) = &mut edit.change {
                                *value = json(value, &|key| self.names.contains(key), rewrite);
                            }
                        }
                    }
                }
            }
        }
        for file in step.var_files.iter_mut().chain(&mut step.config) {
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

    fn manifest(&self, manifest: &Value, rewrite: &mut Rewrite) -> Value {
        let usual =
            ["apiVersion", "kind", "metadata", "name", "namespace", "labels", "annotations", "spec", "data"];
        json(manifest, &|key| usual.contains(&key) || self.names.contains(key), rewrite)
    }

    fn file(&self, file: &Path, bytes: &[u8], rewrite: &mut Rewrite) -> Result<Vec<u8>> {
        let is = |named: &Option<PathBuf>| {
            named.as_ref().is_some_and(|it| self.scenario.dir.join(it) == self.scenario.dir.join(file))
        };
        let Some(text) = plain_text(bytes).filter(|_| !is(&self.scenario.corrections)) else {
            rewrite(&format!("all that is in {}", file.display()), Origin::Needed);
            return Ok(bytes.into());
        };
        let as_json = || serde_json::from_str::<Value>(&text).ok();
        let is_code = self.code_files.contains(file) || file.ends_with(LOCK_FILE);
        let rewritten = if is(&self.scenario.recording) {
            recording(&text, rewrite)?
        } else if is(&self.scenario.shapes) {
            // All but the names in a path is the provider's own.
            let operations = learnt::parse(&text)?.into_iter();
            learnt::to_text(operations.map(|(name, known)| (rewrite(&name, Origin::Echo), known)).collect())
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
            // Older CLIs insist that a message is a sentence.
            Role::Prose => "Left out.".into(),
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
