//! What stands in for the run without faults when there is no folder: the provider is configured directly, and each
//! type in its schema is a subject.

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use serde_json::{Value, json};

use super::executor::{ConfiguredProvider, Executor, Interrupt};
use super::healthy::{Healthy, Setting};
use crate::base::error::{Context, Error, Result};
use crate::base::profile;
use crate::fuzz::config::guesses::Guesses;
use crate::fuzz::config::mend::Mender;
use crate::fuzz::config::tree;
use crate::fuzz::survey::{Subject, Survey};
use crate::fuzz::whole::subject_name;
use crate::plugin::protocol::messages::{ConfigureRequest, SchemaResponse, dynamic, read};
use crate::plugin::render;
use crate::plugin::schema::{LazyNode, Node};
use crate::plugin::value::whole;
use crate::scenario::Step;
use crate::trace::method::CONFIGURE;
use crate::trace::value::Packed;

const MOST_TRIES: usize = 8;

fn subject((resource_type, is_data, schema): (String, bool, LazyNode)) -> Arc<Subject> {
    let name = subject_name(&resource_type, is_data);
    Arc::new(Subject { name, resource_type, schema, config: json!({}), ..Subject::default() })
}

/// Finds settings that the provider takes: its profile's, and guesses for whatever else it asks for.
async fn configure(executor: &mut Executor, schema: &Node) -> Result<(ConfiguredProvider, Value)> {
    let (name, guesses) = (executor.rig.job.providers[0].source.name.clone(), Guesses::default());
    let mut config = guesses.required(schema);
    for (path, value) in profile::of(&name).settings {
        let path: Vec<String> = path.split('.').map(String::from).collect();
        if schema.at(&path).is_some() {
            config = tree::with(schema, &config, &path, Some(json!(value)));
        }
    }
    let (mut mender, mut refusal) = (Mender::new(schema, &guesses, &[]), String::new());
    for _ in 0..MOST_TRIES {
        let request = ConfigureRequest {
            cli_version: executor.rig.job.cli.version.clone(),
            config: dynamic(&Packed::of(&whole(schema, &config))),
        };
        let provider = ConfiguredProvider { configure: request.encode_to_vec().into(), ..Default::default() };
        let errors = match executor.call(&provider, CONFIGURE, &provider.configure, &[]).await {
            Ok(response) if response.errors.is_empty() => return Ok((provider, config)),
            Ok(response) => response.errors,
            Err(Interrupt::Failed(error)) => return Err(error),
            Err(Interrupt::Ended) => {
                refusal = "it crashes or stalls".into();
                break;
            }
        };
        refusal = errors.iter().map(|error| error.text.as_str()).collect::<Vec<_>>().join("\n");
        let Some(next) = mender.mend(&config, &errors) else { break };
        config = next;
    }
    Err(Error::input(format!("provoke finds no settings that {name} accepts: {refusal}"))
        .remedy("write a folder with its provider block and a resource, and fuzz that"))
}

pub(super) async fn survey(executor: &mut Executor) -> Result<Healthy> {
    // No step has made the folder in which a provider runs.
    let dir = executor.rig.plugins(&Step::default()).swap_remove(0).launch.dir;
    std::fs::create_dir_all(dir).or_machine("cannot write the sandbox's files")?;
    let response: Bytes = executor.schema(&ConfiguredProvider::default()).await?;
    let SchemaResponse { provider, meta, .. } = read(response.clone());
    let schema = Node::of(provider);
    let (provider, config) = configure(executor, &schema).await?;
    executor.take_trace(true);
    // The CLI sends a null for metadata that the provider could take and no module gives.
    let meta = meta.and_then(|_| dynamic(&Packed::of(&Value::Null))).map(|it| it.encode_to_vec().into());
    let mut subjects: Vec<Arc<Subject>> = LazyNode::all(&response).map(subject).collect();
    subjects.sort_by_cached_key(|it| (it.resource_type.clone(), it.is_data()));
    let setting = Arc::new(Setting { provider, meta, point: executor.rig.gateway.save().await? });
    Ok(Healthy {
        subjects: vec![setting; subjects.len()],
        survey: Survey {
            steps: executor.rig.job.scenario.steps.clone(),
            requests: vec![0],
            provider_settings: render::body(&schema, &config, &config),
            subjects,
            ..Survey::default()
        },
        targets: Vec::new(),
    })
}
