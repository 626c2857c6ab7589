//! The values that a configuration or a provider's schema marks as sensitive, whatever they are called.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};
use hcl_edit::visit::Visit;
use serde_json::Value;

use super::Redactor;
use super::expressions::{Makings, Marked};
use super::names::{is_path, is_secret_name};
use crate::plugin::protocol::messages::{SchemaResponse, read};
use crate::plugin::schema::Node;
use crate::scenario::{constant, parse_code};

#[derive(Default)]
pub(crate) struct Sensitive {
    /// Such as `aws_db_instance.password`, or `aws.secret_key` for the provider block.
    attributes: BTreeSet<String>,
    /// The names of variables and locals.
    pub(super) variables: BTreeSet<String>,
    /// For each file that gives a secret: what the secret is, and the expression for the file's path.
    pub(super) files: BTreeSet<(String, String)>,
    /// How often each variable is a part of a secret, in the files that have been read.
    pub(super) ingredients: BTreeMap<String, usize>,
    /// The variables and locals that give such a path.
    pub(super) paths: BTreeSet<String>,
    /// The variables that some template puts under a telling name.
    pub(super) of_templates: BTreeSet<String>,
}

impl Sensitive {
    /// `schema` is a `GetProviderSchema` response, in protocol 5 or 6.
    pub fn add_schema(&mut self, provider: &str, schema: &Bytes) {
        let response: SchemaResponse = read(schema.clone());
        self.add_node(provider, &Node::of(response.provider));
        for entry in response.resources.into_iter().chain(response.data_sources) {
            self.add_node(&entry.name, &Node::of(entry.schema));
        }
    }

    fn add_node(&mut self, path: &str, node: &Node) {
        if node.sensitive || node.write_only {
            self.attributes.insert(path.into());
        }
        for child in node.children.iter() {
            self.add_node(&format!("{path}.{}", child.name), child);
        }
    }

    pub(super) fn is_marked(&self, variable: &str) -> bool {
        self.variables.contains(variable)
    }

    /// `value` is that of a variable, from a step or a file.
    pub fn learn_variable(&self, name: &str, value: &Value, redactor: &mut Redactor) {
        if self.variables.contains(name) {
            redactor.learn_value(&format!("variable `{name}`"), value);
        } else {
            redactor.learn_document(&serde_json::json!({name: value}));
        }
    }

    /// `value` is at `path` in a resource's state or JSON configuration.
    pub fn learn_attributes(&self, path: &str, value: &Value, redactor: &mut Redactor) {
        match value {
            _ if self.attributes.contains(path) => {
                redactor.learn_value(&format!("attribute `{path}`"), value)
            }
            Value::Array(items) => items.iter().for_each(|item| self.learn_attributes(path, item, redactor)),
            Value::Object(members) => members.iter().for_each(|(name, member)| {
                self.learn_attributes(&format!("{path}.{name}"), member, redactor)
            }),
            _ => {}
        }
    }

    /// Reads a configuration, a variables file or a state file. One file may mark what another gives a value,
    /// so all are read again until `variables` stays the same.
    pub fn learn_file(&mut self, text: &str, redactor: &mut Redactor) {
        if let Ok(document) = serde_json::from_str(text) {
            self.learn_json(&document, redactor);
        } else if let Some(body) = parse_code(text) {
            self.learn_assignments(&body, redactor);
            for block in body.blocks() {
                self.learn_block(block, redactor);
            }
        }
    }

    fn learn_json(&mut self, document: &Value, redactor: &mut Redactor) {
        redactor.learn_json(document);
        let members = |value: &Value| value.as_object().cloned().unwrap_or_default();
        for (name, variable) in members(&document["variable"]) {
            if MARKS.iter().any(|mark| is_true(&variable[mark])) {
                self.variables.insert(name.clone());
            }
            self.learn_variable(&name, &variable["default"], redactor);
        }
        for (name, value) in &members(&document["locals"]) {
            self.learn_variable(name, value, redactor);
        }
        for (name, value) in &members(document) {
            self.learn_variable(name, value, redactor);
        }
        for (kind, named) in members(&document["resource"]).into_iter().chain(members(&document["data"])) {
            for body in members(&named).values() {
                self.learn_attributes(&kind, body, redactor);
            }
        }
        for (name, body) in &members(&document["provider"]) {
            self.learn_attributes(name, body, redactor);
        }
        for resource in document["resources"].as_array().into_iter().flatten() {
            let kind = resource["type"].as_str().unwrap_or_default();
            for instance in resource["instances"].as_array().into_iter().flatten() {
                self.learn_attributes(kind, &instance["attributes"], redactor);
            }
        }
    }

    fn learn_block(&mut self, block: &Block, redactor: &mut Redactor) {
        let name = block.labels.first().map_or("", |label| label.as_str());
        let get = |key| block.body.get_attribute(key).map(|attribute| &attribute.value);
        let is_marked = MARKS.iter().filter_map(|mark| constant(get(mark)?).ok()).any(|it| is_true(&it));
        match block.ident.as_str() {
            "variable" => {
                if is_marked {
                    self.variables.insert(name.into());
                }
                // A type may hold defaults too.
                for value in [get("default"), get("type")].into_iter().flatten() {
                    self.learn_assignment(name, value, redactor);
                }
            }
            "output" => match get("value") {
                Some(value) if is_marked || self.is_marked(name) => {
                    self.learn_secret("sensitive output", value, redactor)
                }
                Some(value) => self.learn_setting(name, value, redactor),
                None => {}
            },
            "locals" | "module" => self.learn_assignments(&block.body, redactor),
            _ => self.learn_body(name, &block.body, redactor),
        }
    }

    fn learn_assignments(&mut self, body: &Body, redactor: &mut Redactor) {
        for attribute in body.attributes() {
            self.learn_assignment(attribute.key.as_str(), &attribute.value, redactor);
        }
    }

    /// `value` is that of a variable or a local.
    fn learn_assignment(&mut self, name: &str, value: &Expression, redactor: &mut Redactor) {
        if self.paths.contains(name) {
            self.learn_path(&format!("the file in `{name}`"), value);
        }
        if self.is_marked(name) {
            self.learn_secret(&format!("variable `{name}`"), value, redactor);
        } else {
            self.learn_setting(name, value, redactor);
        }
    }

    fn learn_body(&mut self, path: &str, body: &Body, redactor: &mut Redactor) {
        for attribute in body.attributes() {
            let (name, value) = (attribute.key.as_str(), &attribute.value);
            let path = format!("{path}.{name}");
            if self.attributes.contains(&path) {
                self.learn_secret(&format!("attribute `{path}`"), value, redactor);
                continue;
            }
            self.learn_attributes(&path, &constant(value).unwrap_or_default(), redactor);
            // A block may give a name and a value, as those for environment variables do.
            let named = body.get_attribute("name").filter(|_| name == "value");
            self.learn_setting(named.and_then(|it| it.value.as_str()).unwrap_or(name), value, redactor);
        }
        for block in body.blocks() {
            let inner = match (block.ident.as_str(), block.labels.first()) {
                ("dynamic", Some(label)) => format!("{path}.{}", label.as_str()),
                ("content", _) => path.into(),
                (name, _) => format!("{path}.{name}"),
            };
            self.learn_body(&inner, &block.body, redactor);
        }
    }

    /// A value that nothing marks may have a telling name, or a part that is marked or has one.
    fn learn_setting(&mut self, name: &str, value: &Expression, redactor: &mut Redactor) {
        if let Ok(value) = constant(value) {
            redactor.learn_document(&serde_json::json!({name: value}));
        }
        let mut marked = Marked { of_templates: &self.of_templates, parts: Vec::new() };
        if is_secret_name(name) {
            marked.parts.push((format!("`{name}`"), value.clone()));
        }
        marked.visit_expr(value);
        for (what, part) in marked.parts {
            let mut makings = Makings::of(&part);
            makings.texts.retain(|text| !is_path(text));
            self.learn_makings(&what, makings, redactor);
        }
    }

    fn learn_secret(&mut self, what: &str, value: &Expression, redactor: &mut Redactor) {
        redactor.learn_value(what, &constant(value).unwrap_or_default());
        self.learn_makings(what, Makings::of(value), redactor);
    }

    fn learn_makings(&mut self, what: &str, makings: Makings, redactor: &mut Redactor) {
        redactor.learn_value(what, &makings.texts.into());
        self.variables.extend(makings.variables);
        for name in makings.ingredients {
            *self.ingredients.entry(name).or_default() += 1;
        }
        for path in &makings.paths {
            self.learn_path(what, path);
        }
    }

    fn learn_path(&mut self, what: &str, path: &Expression) {
        self.files.insert((what.into(), path.to_string()));
        // A variable within a longer path only chooses among the files that fit.
        let is_named = path
            .as_string_template()
            .is_some_and(|it| it.iter().last().is_some_and(|last| last.is_literal()));
        if !is_named {
            let makings = Makings::of(path);
            self.paths.extend(makings.variables.into_iter().chain(makings.ingredients));
        }
    }
}

/// The settings that mark a variable or an output.
const MARKS: [&str; 2] = ["sensitive", "ephemeral"];

/// The CLIs take a string for a boolean.
fn is_true(value: &Value) -> bool {
    *value == true || *value == "true"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_followed_from_a_sensitive_attribute_back_to_its_variables_file() {
        let mut sensitive = Sensitive { attributes: ["a_b.set.value".into()].into(), ..Sensitive::default() };
        let main = "resource \"a_b\" \"c\" {\nvalue = \"plain\"\nset { value = [var.x, \"first\"] }\n}";
        let mut redactor = Redactor::default();
        for text in &[main, "x = \"second\""] {
            sensitive.learn_file(text, &mut redactor);
        }
        assert_eq!(redactor.text("plain first second"), "plain redacted-001 redacted-002");
    }
}
