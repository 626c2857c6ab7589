//! The values in a provider's own examples and documentation.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use hcl_edit::structure::{Body, Structure};
use regex::Regex;
use serde_json::Value;
use walkdir::WalkDir;

use super::guesses::listed;
use crate::base::error::{Error, Result};
use crate::plugin::schema::Node;
use crate::redact::is_secret_name;
use crate::scenario::{constant, read_text};

const MOST_VALUES: usize = 4;

/// The values that one type's attributes are shown with, by their names. A block has a name and no value.
pub(super) type Shown = BTreeMap<String, Vec<Value>>;

/// By type. A resource and its data source share their values.
#[derive(Debug, Clone, Default)]
pub(crate) struct Examples(HashMap<String, Arc<Shown>>);

impl Examples {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads the `.tf` and Markdown files under `dir`.
    pub fn read(dir: &Path, warn: &dyn Fn(&str)) -> Result<Self> {
        let mut examples = Self::default();
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in WalkDir::new(dir).sort_by_file_name().into_iter().filter_entry(is_shown) {
            let entry = entry.map_err(|cause| Error::input(format!("cannot read --examples: {cause}")))?;
            let extension = entry.path().extension().unwrap_or_default().to_ascii_lowercase();
            let add = match extension.to_str() {
                _ if entry.file_type().is_dir() => continue,
                Some("tf" | "tofu") => |all: &mut Self, text: &str| drop(all.add_configuration(text)),
                Some("md" | "markdown" | "mdx") => Self::add_page,
                _ => continue,
            };
            match read_text(entry.path()) {
                Ok(text) => add(&mut examples, &text),
                Err(error) => warn(&format!("leaving out an example: {error}")),
            }
        }
        if examples.0.is_empty() {
            return Err(Error::input(format!(
                "{} has no example of a resource or data source",
                dir.display()
            ))
            .remedy("give --examples a folder of .tf or Markdown files, such as the provider's repository"));
        }
        Ok(examples)
    }

    pub(super) fn of(&self, resource_type: &str) -> Arc<Shown> {
        self.0.get(resource_type).cloned().unwrap_or_default()
    }

    /// Gives the types that it has. Documentation is full of fragments, so what does not parse has none.
    fn add_configuration(&mut self, text: &str) -> Vec<String> {
        let body: Body = text.parse().unwrap_or_default();
        let mut types = Vec::new();
        for block in body.blocks().filter(|block| ["resource", "data"].contains(&block.ident.as_str())) {
            let Some(name) = block.labels.first().map(|label| label.as_str().to_string()) else { continue };
            add_body(Arc::make_mut(self.0.entry(name.clone()).or_default()), &block.body);
            types.push(name);
        }
        types
    }

    /// A page's lists of arguments are about the first type that it names and has an example of.
    fn add_page(&mut self, text: &str) {
        static ARGUMENT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?m)^\s*[*-] `(\w+)`(.*)").expect("valid"));
        let fenced = text.split("```").skip(1).step_by(2).filter_map(|code| code.split_once('\n'));
        let types: Vec<String> = fenced.flat_map(|(_, code)| self.add_configuration(code)).collect();
        let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        let subject = words.find(|word| types.iter().any(|name| name == word));
        let Some(shown) = subject.and_then(|name| self.0.get_mut(name)).map(Arc::make_mut) else { return };
        for argument in ARGUMENT.captures_iter(text) {
            for value in listed(&argument[2]) {
                add(shown, &argument[1], Some(value.into()));
            }
        }
    }
}

/// Without the values of what a schema marks as secret, and of all within that.
pub(super) fn without_secrets(shown: &Shown, schema: &Node) -> Shown {
    let (mut kept, mut pending) = (shown.clone(), vec![(schema, false)]);
    while let Some((node, is_within)) = pending.pop() {
        let is_secret = is_within || node.sensitive || node.write_only;
        if let Some(values) = kept.get_mut(&node.name).filter(|_| is_secret) {
            values.clear();
        }
        if !kept.is_empty() {
            pending.extend(node.children.iter().map(|child| (child, is_secret)));
        }
    }
    kept
}

fn add(shown: &mut Shown, name: &str, value: Option<Value>) {
    let values = shown.entry(name.into()).or_default();
    // It might be somebody's real secret, and would end up in a finding.
    let value = value.filter(|_| !is_secret_name(name));
    values.extend(value.filter(|value| values.len() < MOST_VALUES && !values.contains(value)));
}

fn add_body(shown: &mut Shown, body: &Body) {
    for structure in body.iter() {
        match structure {
            Structure::Attribute(attribute) => {
                add(shown, attribute.key.as_str(), constant(&attribute.value).ok())
            }
            Structure::Block(block) => {
                add(shown, block.ident.as_str(), None);
                add_body(shown, &block.body);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const PAGE: &str = "# a_b\n\n```terraform\nresource \"a_c\" \"c\" {}\nresource \"a_b\" \"b\" {\n  name = \"é\"\n  c = a_c.c.id\n  \
                        rule {\n    port = 80\n    api_token = \"Zq1\"\n  }\n}\n```\n\n```hcl\n...\n```\n\n* `mode` - (Required) Valid values are `FAST` and `SLOW`.\n";

    fn read(name: &str, bytes: &[u8]) -> Result<Examples> {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join(name), bytes).unwrap();
        Examples::read(dir.path(), &|warning| panic!("{warning}"))
    }

    #[test]
    fn a_page_gives_its_literals_and_its_valid_values_however_it_is_saved() {
        let expected = json!({"name": ["é"], "c": [], "rule": [], "port": [80], "api_token": [], "mode": ["FAST", "SLOW"]});
        for text in [PAGE.into(), format!("\u{feff}{}", PAGE.replace('\n', "\r\n"))] {
            let examples = read("b.html.MD", text.as_bytes()).unwrap();
            assert_eq!(json!(examples.of("a_b")), expected);
            assert!(examples.of("a_c").is_empty());
        }
    }

    #[test]
    fn no_value_is_taken_for_anything_within_a_sensitive_attribute() {
        let mut schema = crate::plugin::schema::example();
        Arc::make_mut(&mut schema.children)[3].sensitive = true;
        let shown = serde_json::from_value(json!({"name": ["a"], "zone": ["Zq1"]})).unwrap();
        assert_eq!(json!(without_secrets(&shown, &schema)), json!({"name": ["a"], "zone": []}));
    }

    #[test]
    fn a_folder_without_examples_is_refused() {
        assert!(read("main.tf", b"variable \"a\" {}").unwrap_err().to_string().contains("has no example"));
    }
}
