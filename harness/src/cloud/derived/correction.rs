//! What no description says, as data. The manual's page on derived clouds gives the format.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::base::error::{Context, Error, Result};
use crate::base::http::glob;
use crate::base::json::items;
use crate::cloud::records::with_defaults;

const BUILT_IN: [&str; 6] = [
    include_str!("corrections/aws.hcl"),
    include_str!("corrections/azure.hcl"),
    include_str!("corrections/ec2.hcl"),
    include_str!("corrections/google.hcl"),
    include_str!("corrections/ionos.hcl"),
    include_str!("corrections/linode.hcl"),
];

/// What an operation does to the objects of its kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Effect {
    Create,
    /// Makes the object, or changes the one that is there.
    Put,
    Update,
    /// Appends to the object's lists.
    Add,
    /// Takes from the object's lists.
    Remove,
    Delete,
    Read,
    List,
    Tag,
    Untag,
    ListTags,
    Nothing,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Correction {
    pub effect: Option<Effect>,
    pub kind: Option<String>,
    /// The service whose objects it works on, if that is not its own.
    pub service: Option<String>,
    /// The list in the request of which each element is a write of its own.
    pub each: Option<String>,
    /// What the request must hold for the write to happen.
    pub when: Map<String, Value>,
    /// Fields of the request that do not say which object is meant.
    pub ignore: Vec<String>,
    pub id: Option<String>,
    pub arn: Option<String>,
    pub status: Option<String>,
    /// What a made-up time is, in a service that does not use RFC 3339.
    pub time: Option<String>,
    /// The status with which a deleted object is still shown.
    pub deleted: Option<String>,
    /// Fields beneath those of the request or the object, and fields over them.
    pub defaults: Value,
    pub set: Value,
    /// Fields that are never made up. A further write leaves them out of the request.
    pub omit: Vec<String>,
    /// Fields that are made up although a client could set them.
    pub fill: Vec<String>,
    /// The description lacks fields, and has some as text that are not.
    pub loose: bool,
    pub reply: Value,
    /// The field of the reply that holds the objects.
    pub list: Option<String>,
    /// The error for an object that is not there. Empty for a reply with nothing in it.
    pub not_found: Option<String>,
    /// That error's message, where a provider looks at it.
    pub message: Option<String>,
    pub presume: Option<bool>,
    /// The data sources that find their object with it, although their names do not say so.
    pub lookup: Vec<String>,
    /// The fields of each object that is made up for a data source. One that seeks a single object gets the first.
    pub presumed: Vec<Value>,
    /// What the service has without being asked. Each has a `set`, and perhaps a `when`.
    pub catalogue: Vec<Correction>,
    /// The values of `{each}` for which a catalogue's entry is repeated.
    pub over: Vec<Value>,
    /// Lists of the object that hold other objects. Each has a `list`, and a `kind` or else a `count`.
    pub gather: Vec<Correction>,
    /// How many times a gathered list holds `set`.
    pub count: Value,
    /// Further writes.
    pub also: Vec<Correction>,
}

impl Correction {
    /// Whether `fields` hold what `when` asks for. `*` is any value, a list is any of its values, and a text is a glob.
    pub fn applies_to(&self, fields: &Value) -> bool {
        self.when.iter().all(|(path, wanted)| {
            let fits =
                |it: &Value| wanted.as_str().zip(it.as_str()).is_some_and(|(wanted, it)| glob(wanted, it));
            at(fields, path)
                .is_some_and(|it| it == wanted || wanted == "*" || items(wanted).contains(it) || fits(it))
        })
    }

    /// The template of each object in the catalogue that a request with these `fields` may get, with its `{each}`.
    pub fn catalogued(&self, fields: &Value) -> Vec<(&Value, &Value)> {
        let mut all = Vec::new();
        for entry in self.catalogue.iter().filter(|entry| entry.applies_to(fields)) {
            let over = if entry.over.is_empty() { &self.over } else { &entry.over };
            all.extend(
                over.iter().chain(over.is_empty().then_some(&Value::Null)).map(|each| (&entry.set, each)),
            );
        }
        all
    }
}

/// Each has globs over the names of operations. Later ones win.
#[derive(Default)]
pub(crate) struct Corrections(Vec<(Vec<String>, Value)>);

impl Corrections {
    pub fn parse(text: &str) -> Result<Self> {
        let body = hcl::parse(text).or_input("it is not HCL")?;
        let entry = |structure: hcl::Structure| match structure {
            hcl::Structure::Block(block) if block.identifier() == "operation" && !block.labels.is_empty() => {
                let globs: Vec<String> = block.labels.iter().map(|label| label.as_str().into()).collect();
                let about = format!("in operation {:?}", globs[0]);
                let settings: Value = hcl::from_body(block.body).or_input(&about)?;
                Correction::deserialize(&settings).or_input(&about)?;
                Ok((globs, settings))
            }
            _ => Err(Error::input("it holds something other than `operation \"NAME\" {}` blocks")),
        };
        body.into_iter().map(entry).collect::<Result<_>>().map(Self)
    }

    /// provoke's own, and the user's over them.
    pub fn with_built_in(own: Self) -> Self {
        let built_in = BUILT_IN.iter().flat_map(|text| Self::parse(text).expect("a test parses them").0);
        Self(built_in.chain(own.0).collect())
    }

    #[cfg(test)]
    pub fn globs(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|(globs, _)| globs)
    }

    pub(super) fn of(&self, operation: &str) -> Correction {
        let about = self.0.iter().filter(|(globs, _)| globs.iter().any(|it| glob(it, operation)));
        let settings = about.fold(Value::Null, |all, (_, settings)| with_defaults(all, settings));
        Correction::deserialize(settings).unwrap_or_default()
    }
}

/// `template` with each `{name}` in its strings and keys replaced. A string that is one name takes the whole value, and
/// a string with a name that has no value becomes null.
pub(super) fn expand(template: &Value, value_of: &dyn Fn(&str) -> Option<Value>) -> Value {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([A-Za-z0-9_.|]+)\}").expect("valid"));
    let either = |names: &str| names.split('|').find_map(|name| value_of(name).filter(|it| !it.is_null()));
    match template {
        Value::String(text) => match NAME.captures(text) {
            Some(whole) if whole[0] == *text => either(&whole[1]).unwrap_or_default(),
            _ if NAME.captures_iter(text).any(|found| either(&found[1]).is_none()) => Value::Null,
            _ => NAME
                .replace_all(text, |found: &Captures| plain(&either(&found[1]).unwrap_or_default()))
                .into(),
        },
        Value::Array(items) => {
            items.iter().map(|it| expand(it, value_of)).filter(|it| !it.is_null()).collect()
        }
        Value::Object(fields) => {
            let entries =
                fields.iter().map(|(key, it)| (expand(&key.as_str().into(), value_of), expand(it, value_of)));
            let kept = entries
                .filter(|(key, it)| !key.is_null() && !it.is_null())
                .map(|(key, it)| (plain(&key), it))
                .collect::<Map<_, _>>();
            if kept.is_empty() && !fields.is_empty() { Value::Null } else { kept.into() }
        }
        other => other.clone(),
    }
}

/// A string without its quotes.
pub(super) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// What is at a path such as `Rules.0.Name`.
pub(super) fn at<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    value.pointer(&format!("/{}", path.replace('.', "/")))
}
