//! A `provider` block that the user gives for a whole provider, where provoke cannot guess its settings.

use std::path::Path;

use hcl_edit::structure::{Body, Structure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::error::{Context, Error, Result};
use crate::plugin::schema::{Nesting, Node};
use crate::plugin::value::converted;
use crate::scenario::{constant, read_text, suggestion};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ProviderBlock {
    pub file: String,
    /// Each block within it is a list of objects.
    settings: Value,
}

fn settings_in(body: &Body) -> Result<Value> {
    let mut settings = json!({});
    for structure in body {
        match structure {
            Structure::Attribute(attribute) => {
                let name = attribute.key.as_str();
                settings[name] = constant(&attribute.value).map_err(|why| {
                    Error::input(format!("{name}: {why}")).remedy("write a fake value in its place")
                })?;
            }
            Structure::Block(block) => {
                let mut earlier = settings[block.ident.as_str()].as_array().cloned().unwrap_or_default();
                earlier.push(settings_in(&block.body)?);
                settings[block.ident.as_str()] = earlier.into();
            }
        }
    }
    Ok(settings)
}

fn fitted(schema: &Node, settings: &Value) -> Result<Value> {
    let mut config = json!({});
    for (name, value) in settings.as_object().into_iter().flatten().filter(|(_, it)| !it.is_null()) {
        let Some(child) = schema.child(name) else {
            let known = schema.settable().map(|it| it.name.as_str());
            return Err(
                Error::input(format!("the provider has no setting `{name}`")).remedy(suggestion(name, known))
            );
        };
        config[name] = match (&child.leaf, value) {
            (Some(kind), _) => converted(value, kind),
            (None, Value::Array(blocks)) if child.nesting == Nesting::Single => {
                fitted(child, blocks.first().unwrap_or(&Value::Null))?
            }
            (None, Value::Array(blocks)) => {
                blocks.iter().map(|it| fitted(child, it)).collect::<Result<_>>()?
            }
            (None, _) => value.clone(),
        };
    }
    Ok(config)
}

impl ProviderBlock {
    /// The one `provider` block in a file of HCL.
    pub fn read(path: &Path) -> Result<Self> {
        let file = path.display().to_string();
        let settings = || {
            let body: Body = read_text(path)?.parse().or_input("it is not HCL")?;
            match body.get_blocks("provider").collect::<Vec<_>>()[..] {
                [block] => settings_in(&block.body),
                ref blocks => Err(Error::input(format!("it has {} provider blocks", blocks.len()))
                    .remedy("give --provider-block a file with one")),
            }
        };
        Ok(Self { settings: settings().map_err(|error| error.within(format!("cannot use {file}")))?, file })
    }

    pub fn config(&self, schema: &Node) -> Result<Value> {
        fitted(schema, &self.settings).map_err(|error| error.within(format!("cannot use {}", self.file)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::schema::example;

    fn config(text: &str) -> Result<Value, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        ProviderBlock::read(file.path())
            .and_then(|block| block.config(&example()))
            .map_err(|it| it.to_string())
    }

    #[test]
    fn a_block_is_read_as_the_cli_would_read_it() {
        let text =
            "terraform {}\nprovider \"x\" {\n name = 1\n tags = null\n rule { port = \"80\" }\n rule {}\n}\n";
        assert_eq!(config(text).unwrap(), json!({"name": "1", "rule": [{"port": 80}, {}]}));
    }

    #[test]
    fn what_cannot_be_used_is_named() {
        for (text, expected) in [
            ("", "it has 0 provider blocks"),
            ("provider {", "it is not HCL"),
            ("provider \"x\" { name = var.name }", ": name: "),
            ("provider \"x\" { nme = 1 }", "the provider has no setting `nme`"),
        ] {
            let error = config(text).unwrap_err();
            assert!(error.contains(expected) && error.starts_with("cannot use "), "{error}");
        }
    }
}
