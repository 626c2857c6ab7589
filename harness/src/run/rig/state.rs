//! Reads the managed resources out of a state file.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::trace::Instance;

#[derive(Default, Deserialize)]
struct State {
    #[serde(default)]
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    module: Option<String>,
    mode: String,
    r#type: String,
    name: String,
    instances: Vec<Stored>,
}

#[derive(Deserialize)]
struct Stored {
    index_key: Option<Value>,
    status: Option<String>,
    #[serde(default)]
    attributes: Value,
}

/// A file that is missing or unreadable holds nothing. The CLI is the one to complain of it.
pub(super) fn read(file: &Path) -> Vec<Instance> {
    let state: State =
        std::fs::read(file).ok().and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default();
    let mut instances = Vec::new();
    for resource in state.resources.into_iter().filter(|resource| resource.mode == "managed") {
        let module = resource.module.map(|module| module + ".").unwrap_or_default();
        for stored in resource.instances {
            let index = stored.index_key.map(|key| format!("[{key}]")).unwrap_or_default();
            instances.push(Instance {
                address: format!("{module}{}.{}{index}", resource.r#type, resource.name),
                resource_type: resource.r#type.clone(),
                attributes: stored.attributes,
                tainted: stored.status.as_deref() == Some("tainted"),
            });
        }
    }
    instances
}
