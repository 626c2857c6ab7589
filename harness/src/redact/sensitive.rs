//! The values that a configuration or a provider's schema marks as sensitive, whatever they are called.

use std::collections::BTreeSet;

use bytes::Bytes;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};
use serde_json::Value;

use super::Redactor;
use super::names::is_secret_name;
use crate::plugin::protocol::messages::{SchemaResponse, read};
use crate::plugin::schema::Node;
use crate::scenario::{HclFile, constant};

#[derive(Default)]
pub(crate) struct Sensitive {
    /// Such as `aws_db_instance.password`, or `aws.secret_key` for the provider block.
    attributes: BTreeSet<String>,
    /// The names of variables and locals.
    pub(super) variables: BTreeSet<String>,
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

    fn is_variable(&self, name: &str) -> bool {
        self.variables.contains(name) || is_secret_name(name)
    }

    /// `value` is that of a variable, from a step or a file.
    pub fn learn_variable(&self, name: &str, value: &Value, redactor: &mut Redactor) {
        if self.variables.contains(name) {
            redactor.learn_value(&format!("variable `{name}`"), value);
        } else {
            redactor.learn_json(&serde_json::json!({name: value}));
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
        } else if let Ok(body) = (HclFile { name: String::new(), text: text.into() }).parse_configuration() {
            self.learn_assignments(&body, redactor);
            for block in body.blocks() {
                self.learn_block(block, redactor);
            }
        }
    }

    fn learn_json(&mut self, document: &Value, redactor: &mut Redactor) {
        let members = |value: &Value| value.as_object().cloned().unwrap_or_default();
        for (name, variable) in members(&document["variable"]) {
            self.variables.extend(Some(name.clone()).filter(|_| variable["sensitive"] == true));
            self.learn_variable(&name, &variable["default"], redactor);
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
        let is_marked = get("sensitive").and_then(Expression::as_bool) == Some(true);
        match block.ident.as_str() {
            "variable" if is_marked || self.is_variable(name) => {
                self.variables.extend(Some(name.into()).filter(|_| is_marked));
                let default = get("default").and_then(|value| constant(value).ok());
                self.learn_variable(name, &default.unwrap_or_default(), redactor);
            }
            "locals" | "module" => self.learn_assignments(&block.body, redactor),
            "resource" | "data" | "provider" => self.learn_body(name, &block.body, redactor),
            _ => {}
        }
    }

    fn learn_assignments(&mut self, body: &Body, redactor: &mut Redactor) {
        for attribute in body.attributes() {
            let name = attribute.key.as_str();
            let is_wrapped =
                attribute.value.as_func_call().is_some_and(|it| it.name.name.as_str() == "sensitive");
            if self.variables.contains(name) || is_wrapped {
                self.learn_expression(&format!("variable `{name}`"), &attribute.value, redactor);
            } else if let Ok(value) = constant(&attribute.value) {
                self.learn_variable(name, &value, redactor);
            }
        }
    }

    fn learn_body(&mut self, path: &str, body: &Body, redactor: &mut Redactor) {
        for attribute in body.attributes() {
            let (name, value) = (attribute.key.as_str(), &attribute.value);
            let path = format!("{path}.{name}");
            if self.attributes.contains(&path) {
                self.learn_expression(&format!("attribute `{path}`"), value, redactor);
            } else if let Ok(value) = constant(value) {
                self.learn_attributes(&path, &value, redactor);
                redactor.learn_json(&serde_json::json!({name: value}));
            }
        }
        for block in body.blocks() {
            self.learn_body(&format!("{path}.{}", block.ident.as_str()), &block.body, redactor);
        }
    }

    /// The constants that make up a sensitive value, and the variables that are copied into it.
    fn learn_expression(&mut self, what: &str, expression: &Expression, redactor: &mut Redactor) {
        let parts: Vec<&Expression> = match expression {
            Expression::Array(items) => items.iter().collect(),
            Expression::Object(items) => items.iter().map(|(_, value)| value.expr()).collect(),
            Expression::FuncCall(call) if PASS_ON.contains(&call.name.name.as_str()) => {
                call.args.iter().collect()
            }
            _ => Vec::new(),
        };
        for part in parts {
            self.learn_expression(what, part, redactor);
        }
        redactor.learn_value(what, &constant(expression).unwrap_or_default());
        let text = expression.to_string();
        let named = ["var.", "local."].iter().find_map(|prefix| text.trim().strip_prefix(prefix));
        self.variables.extend(named.map(String::from));
    }
}

/// The functions whose result gives their argument away.
const PASS_ON: [&str; 5] = ["base64encode", "jsonencode", "sensitive", "trimspace", "yamlencode"];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_followed_from_a_sensitive_attribute_back_to_its_variables_file() {
        let mut sensitive = Sensitive { attributes: ["a_b.set.value".into()].into(), ..Sensitive::default() };
        let main =
            "resource \"a_b\" \"c\" {\nvalue = \"plain\"\nset { value = { a = var.x, b = \"first\" } }\n}";
        let mut redactor = Redactor::default();
        for text in &[main, "x = \"second\""] {
            sensitive.learn_file(text, &mut redactor);
        }
        assert_eq!(redactor.text("plain first second"), "plain redacted-001 redacted-002");
    }
}
