//! What stands in for the run without faults when there is no folder: the provider is configured directly, and each
//! type in its schema is a subject.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use serde_json::{Value, json};

use super::configure::{Configured, SettingsSearch};
use super::executor::{ConfiguredProvider, Executor};
use super::healthy::{Healthy, Setting};
use crate::base::error::{Context, Result};
use crate::fuzz::provider_block::ProviderBlock;
use crate::fuzz::survey::{Subject, Survey};
use crate::fuzz::whole::subject_name;
use crate::plugin::decodes::Decodes;
use crate::plugin::protocol::messages::{SchemaResponse, dynamic, read};
use crate::plugin::schema::{LazyNode, Node};
use crate::plugin::{probes, render};
use crate::scenario::Step;
use crate::trace::value::Packed;

fn subject((resource_type, is_data, schema): (String, bool, LazyNode)) -> Arc<Subject> {
    let name = subject_name(&resource_type, is_data);
    Arc::new(Subject { name, resource_type, schema, config: json!({}), ..Subject::default() })
}

/// Has the executor learn what it can of the APIs that nothing describes.
fn start_learning(executor: &mut Executor, binary: &Path) {
    let decodes = probes::unavailable().map_or_else(|| Decodes::of(binary), Err);
    if let Ok(decodes) = &decodes {
        executor.rig.gateway.learn_from(decodes.clone());
    }
    executor.rig.gateway.guess_only_the_undescribed();
    executor.decodes = Some(decodes);
}

pub(super) async fn survey(executor: &mut Executor, block: Option<&ProviderBlock>) -> Result<Healthy> {
    // No step has made the folder in which a provider runs.
    let launch = executor.rig.plugins(&Step::default()).swap_remove(0).launch;
    std::fs::create_dir_all(launch.dir).or_machine("cannot write the sandbox's files")?;
    let response: Bytes = executor.schema(&ConfiguredProvider::default()).await?;
    start_learning(executor, &launch.path);
    let SchemaResponse { provider, meta, .. } = read(response.clone());
    let schema = Node::of(provider);
    // The CLI sends a null for metadata that the provider could take and no module gives.
    let meta = meta.and_then(|_| dynamic(&Packed::of(&Value::Null))).map(|it| it.encode_to_vec().into());
    let mut subjects: Vec<Arc<Subject>> = LazyNode::all(&response).map(subject).collect();
    subjects.sort_by_cached_key(|it| (it.resource_type.clone(), it.is_data()));
    let blank =
        Setting { provider: ConfiguredProvider::default(), meta, point: executor.rig.gateway.save().await? };
    let Configured { setting, config, guessed } =
        SettingsSearch { executor, schema: &schema, subjects: &subjects, blank }.run(block).await?;
    executor.take_trace(true);
    let setting = Arc::new(setting);
    Ok(Healthy {
        subjects: vec![setting; subjects.len()],
        survey: Survey {
            steps: executor.rig.job.scenario.steps.clone(),
            requests: vec![0],
            provider_settings: render::body(&schema, &config, &config),
            guessed_at_start: executor
                .rig
                .gateway
                .catalogue()
                .guessed()
                .of(guessed.iter().map(String::as_str)),
            subjects,
            ..Survey::default()
        },
        targets: Vec::new(),
    })
}
