//! What one module's files declare, whether they are HCL or JSON, with override files applied.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::Body;
use serde_json::Value;

use super::CliName;
use super::constant::key;
use super::files::entries;
use super::syntax::{File, span};
use crate::base::error::{Error, Result};

/// The blocks that matter here, and how many labels each has.
const BLOCKS: [(&str, usize); 6] =
    [("variable", 1), ("module", 1), ("provider", 1), ("resource", 2), ("data", 2), ("ephemeral", 2)];
const SETTINGS: [&str; 8] =
    ["source", "version", "provider", "alias", "default", "type", "backend", "config"];

/// A block of [`BLOCKS`], or from a `terraform` block a `required_provider`, `required_version` or `backend`.
pub(super) struct Declaration {
    kind: &'static str,
    labels: Vec<String>,
    settings: BTreeMap<String, Setting>,
    /// For a provider, the name of everything that is set in it, at any depth.
    pub keys: Vec<String>,
}

/// An attribute's value as text: its source, if it is not a constant.
#[derive(Clone)]
pub(super) struct Setting {
    pub text: String,
    file: Rc<File>,
    span: Range<usize>,
}

impl Setting {
    /// The name of the file that holds it, without the folder.
    pub fn file_name(&self) -> &str {
        self.file.name.rsplit('/').next().unwrap_or_default()
    }

    pub fn error(&self, message: impl Display) -> Error {
        let quoted = Value::from(self.text.as_str()).to_string();
        match self.file.text.find(&quoted).filter(|_| self.span.is_empty()) {
            Some(start) => self.file.error(start..start + quoted.len(), message),
            None => self.file.error(self.span.clone(), message),
        }
    }
}

impl Declaration {
    /// The first label.
    pub fn name(&self) -> &str {
        self.labels.first().map_or("", String::as_str)
    }

    /// The second label of a resource or a data source.
    pub fn own_name(&self) -> &str {
        self.labels.get(1).map_or("", String::as_str)
    }

    pub fn get(&self, name: &str) -> Option<&Setting> {
        self.settings.get(name)
    }

    fn overrides(&self, other: &Self) -> bool {
        let alias = |declaration: &Self| declaration.get("alias").map(|alias| alias.text.clone());
        self.kind == other.kind && self.labels == other.labels && alias(self) == alias(other)
    }
}

#[derive(Default)]
pub(super) struct Module(Vec<Declaration>);

/// Splits the name of a configuration file into its stem and its extension. The CLIs skip hidden files.
fn split(name: &str) -> Option<(&str, &'static str)> {
    let mut extensions = super::files::CONFIGURATION_ENDINGS.into_iter();
    extensions
        .find_map(|extension| Some((name.strip_suffix(extension)?, extension)))
        .filter(|_| !name.starts_with('.'))
}

fn file_names(dir: &Path) -> Result<Vec<String>> {
    let names = entries(dir)?.into_iter().filter_map(|name| name.into_string().ok());
    Ok(names.filter(|name| split(name).is_some() && !dir.join(name).is_dir()).collect())
}

pub(super) fn has_configuration(dir: &Path) -> bool {
    file_names(dir).is_ok_and(|names| !names.is_empty())
}

impl Module {
    pub fn read(dir: &Path, cli: CliName) -> Result<Self> {
        let names = file_names(dir)?;
        let (mut module, mut overrides) = (Self::default(), Self::default());
        for (name, (stem, extension)) in names.iter().filter_map(|name| Some((name, split(name)?))) {
            let ignored = match (cli, extension.strip_prefix(".tf")) {
                (CliName::OpenTofu, Some(rest)) => names.contains(&format!("{stem}.tofu{rest}")),
                (CliName::Terraform, None) => true,
                _ => false,
            };
            if !ignored {
                let is_override = stem == "override" || stem.ends_with("_override");
                (if is_override { &mut overrides } else { &mut module }).add_file(&dir.join(name))?;
            }
        }
        for new in overrides.0 {
            module.apply(new);
        }
        Ok(module)
    }

    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let mut reader = Reader { file: Rc::new(File::read(path)?), found: &mut self.0 };
        if path.extension().is_some_and(|extension| extension == "json") {
            reader.json(&reader.file.parse_json()?);
        } else {
            reader.hcl(&reader.file.parse_configuration()?);
        }
        Ok(())
    }

    fn apply(&mut self, new: Declaration) {
        // An override replaces a requirement whole, and a block attribute by attribute.
        if new.kind.starts_with("required_") {
            self.0.retain(|old| !new.overrides(old));
        }
        match self.0.iter_mut().find(|old| new.overrides(old)) {
            Some(old) => {
                old.settings.extend(new.settings);
                old.keys.extend(new.keys);
            }
            None => self.0.push(new),
        }
    }

    pub fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &Declaration> {
        self.0.iter().filter(move |declaration| declaration.kind == kind)
    }
}

struct Reader<'a> {
    file: Rc<File>,
    found: &'a mut Vec<Declaration>,
}

impl Reader<'_> {
    fn add(&mut self, kind: &'static str, labels: &[&str], settings: Vec<(String, Setting)>) {
        let labels = labels.iter().map(|label| (*label).into()).collect();
        self.found.push(Declaration {
            kind,
            labels,
            settings: settings.into_iter().collect(),
            keys: Vec::new(),
        });
    }

    fn note_keys(&mut self, keys: impl FnOnce() -> Vec<String>) {
        if let Some(provider) = self.found.last_mut().filter(|last| last.kind == "provider") {
            provider.keys = keys();
            provider.keys.retain(|key| !SETTINGS.contains(&key.as_str()));
        }
    }

    fn setting(&self, name: &str, value: Option<&Value>, span: Range<usize>) -> Option<(String, Setting)> {
        let text = match value {
            // A default of null makes a variable optional. Any other null is as good as absent.
            Some(Value::Null) if name != "default" => return None,
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
            None => self.file.text.get(span.clone())?.into(),
        };
        Some((name.into(), Setting { text, file: self.file.clone(), span }))
    }

    fn hcl_settings<'e>(
        &self,
        items: impl IntoIterator<Item = (String, &'e Expression)>,
    ) -> Vec<(String, Setting)> {
        let items = items.into_iter().filter(|(name, _)| SETTINGS.contains(&name.as_str()));
        items
            .filter_map(|(name, value)| {
                self.setting(&name, self.file.constant(value).ok().as_ref(), span(value))
            })
            .collect()
    }

    fn hcl(&mut self, body: &Body) {
        for block in body.blocks() {
            if let Some((kind, _)) = BLOCKS.iter().find(|(kind, _)| block.has_ident(kind)) {
                let labels: Vec<&str> = block.labels.iter().map(|label| label.as_str()).collect();
                let items = block.body.attributes().map(|item| (item.key.as_str().into(), &item.value));
                self.add(kind, &labels, self.hcl_settings(items));
                self.note_keys(|| hcl_keys(&block.body));
            } else if block.has_ident("check") {
                self.hcl(&block.body);
            } else if block.has_ident("terraform") {
                self.hcl_terraform(&block.body);
            }
        }
    }

    fn hcl_terraform(&mut self, body: &Body) {
        if let Some(item) = body.get_attribute("required_version") {
            self.add("required_version", &[], self.hcl_settings([("version".into(), &item.value)]));
        }
        if body.has_blocks("backend") || body.has_blocks("cloud") {
            self.add("backend", &[], Vec::new());
        }
        for item in body.get_blocks("required_providers").flat_map(|block| block.body.attributes()) {
            let settings = match &item.value {
                Expression::Object(items) => self.hcl_settings(
                    items.iter().filter_map(|(name, value)| Some((key(name).ok()?, value.expr()))),
                ),
                version => self.hcl_settings([("version".into(), version)]),
            };
            self.add("required_provider", &[item.key.as_str()], settings);
        }
    }

    fn json_settings<'v>(
        &self,
        items: impl IntoIterator<Item = (&'v str, &'v Value)>,
    ) -> Vec<(String, Setting)> {
        let items = items.into_iter().filter(|(name, _)| SETTINGS.contains(name));
        // JSON values have no spans. Their place is looked up only for an error, by `Setting::error`.
        items.filter_map(|(name, value)| self.setting(name, Some(value), 0..0)).collect()
    }

    fn json(&mut self, body: &Value) {
        for (name, value) in members(body) {
            if let Some((kind, labels)) = BLOCKS.iter().find(|(kind, _)| *kind == name) {
                self.json_block(kind, &[], *labels, value);
            } else if name == "check" {
                for (_, body) in members(value) {
                    self.json(body);
                }
            } else if name == "terraform" {
                for (name, value) in members(value) {
                    self.json_terraform(name, value);
                }
            }
        }
    }

    fn json_block(&mut self, kind: &'static str, labels: &[&str], wanted: usize, value: &Value) {
        if labels.len() == wanted {
            for body in objects(value) {
                self.add(kind, labels, self.json_settings(members(body)));
                self.note_keys(|| json_keys(body));
            }
            return;
        }
        for (label, value) in members(value) {
            self.json_block(kind, &[labels, &[label]].concat(), wanted, value);
        }
    }

    fn json_terraform(&mut self, name: &str, value: &Value) {
        match name {
            "required_version" => self.add("required_version", &[], self.json_settings([("version", value)])),
            "backend" | "cloud" => self.add("backend", &[], Vec::new()),
            "required_providers" => {
                for (name, value) in members(value) {
                    let version = value.is_string().then_some(("version", value));
                    self.add("required_provider", &[name], self.json_settings(members(value).chain(version)));
                }
            }
            _ => {}
        }
    }
}

/// An object that is written out stands for its keys, as a block does.
fn hcl_keys(body: &Body) -> Vec<String> {
    let mut keys = Vec::from_iter(body.blocks().flat_map(|block| hcl_keys(&block.body)));
    for attribute in body.attributes() {
        match &attribute.value {
            Expression::Object(items) => keys.extend(items.iter().filter_map(|(name, _)| key(name).ok())),
            _ => keys.push(attribute.key.as_str().into()),
        }
    }
    keys
}

fn json_keys(body: &Value) -> Vec<String> {
    let of_member = |(name, value): (&str, &Value)| match objects(value).iter().any(Value::is_object) {
        true => json_keys(value),
        false => vec![name.into()],
    };
    members(body).flat_map(of_member).collect()
}

/// In JSON configuration, a list of objects may stand wherever one object may.
fn objects(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The members of an object or a list of them, without the `//` comments.
fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let members = objects(value).iter().filter_map(Value::as_object).flatten();
    members.map(|(name, value)| (name.as_str(), value)).filter(|(name, _)| *name != "//")
}
