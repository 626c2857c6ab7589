//! Reads the managed resources out of state, in any workspace, and encrypted or not.

use std::fs;
use std::process::Stdio;

use serde::Deserialize;
use serde_json::Value;

use super::Rig;
use crate::base::json::{items, text as text_of};
use crate::cloud::home_of;
use crate::scenario::Step;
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
    #[serde(default)]
    attributes: Value,
    /// Each is a path, whose steps have a `value`.
    #[serde(default)]
    sensitive_attributes: Value,
}

/// What OpenTofu's encrypted state has in place of its resources.
#[derive(Deserialize)]
struct Encrypted {
    #[serde(rename = "encrypted_data")]
    _data: serde::de::IgnoredAny,
}

impl Rig {
    /// A workspace's state as JSON. State that is missing or unreadable is empty: the CLI is the one to complain.
    pub(super) async fn state_text(&self, workspace: &str, step: &Step) -> String {
        let text = fs::read_to_string(self.workspace.state_file(workspace)).unwrap_or_default();
        if serde_json::from_str::<Encrypted>(&text).is_err() {
            return text;
        }
        // The key may come from the step's variables.
        let mut pull = self.cli(&["state".into(), "pull".into()], &self.env(step));
        pull.args(self.variable_flags(step)).env("TF_WORKSPACE", workspace).stderr(Stdio::null());
        let _real_wait = self.clock.hold();
        let pulled = pull.output().await.map(|output| output.stdout).unwrap_or_default();
        String::from_utf8_lossy(&pulled).into()
    }

    /// The managed resources of every workspace. The clouds are the same for all of them.
    pub(super) async fn all_instances(&self, step: &Step) -> Vec<Instance> {
        let mut all = Vec::new();
        for workspace in self.workspace.names() {
            all.extend(instances(&self.state_text(&workspace, step).await));
        }
        all
    }
}

pub(super) fn instances(text: &str) -> Vec<Instance> {
    let state: State = serde_json::from_str(text).unwrap_or_default();
    let mut instances = Vec::new();
    for resource in state.resources.into_iter().filter(|resource| resource.mode == "managed") {
        let module = resource.module.map(|module| module + ".").unwrap_or_default();
        let home = home_of(&resource.r#type);
        for stored in resource.instances {
            let index = stored.index_key.map(|key| format!("[{key}]")).unwrap_or_default();
            instances.push(Instance {
                address: format!("{module}{}.{}{index}", resource.r#type, resource.name),
                resource_type: resource.r#type.clone(),
                attributes: stored.attributes,
                marked: items(&stored.sensitive_attributes)
                    .iter()
                    .map(|path| text_of(&path[0]["value"]).into())
                    .collect(),
                home,
            });
        }
    }
    instances
}
