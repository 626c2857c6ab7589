//! What happens to a resource between its create and a plan: an outside change, an upgrade, or company.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use serde_json::Value;

use super::executor::{ConfiguredProvider, Executor};
use super::healthy::Setting;
use super::resource::{End, Resource, Stored};
use crate::base::error::Result;
use crate::fuzz::case_result::Reach;
use crate::fuzz::copies::{COPIES, renamed};
use crate::fuzz::survey::Subject;
use crate::plugin::protocol::messages::{ConfigureRequest, SchemaResponse, dynamic, packed, read};
use crate::plugin::schema::{LazyNode, Node};
use crate::plugin::value::whole;
use crate::scenario::ObjectChange;
use crate::trace::PlannedChange;
use crate::trace::value::Packed;

/// A case that does not fit its subject.
fn misfit() -> End {
    End::Refused(Reach::Nowhere, Vec::new())
}

/// What the release of `--upgrade-from` says of itself.
struct OlderRelease {
    settings: Node,
    resources: HashMap<String, LazyNode>,
}

/// By the plugin's position.
#[derive(Default)]
pub(super) struct OlderReleases(HashMap<usize, Arc<OlderRelease>>);

impl OlderReleases {
    /// The subject and its setting as the older release has them, if there is one and it has the type.
    pub async fn of(
        &mut self,
        executor: &mut Executor,
        subject: &Subject,
        own: &Setting,
    ) -> Result<Option<(Subject, Setting)>> {
        let (job, plugin) = (&executor.rig.job, own.provider.plugin);
        if !job.upgrade_from.keys().any(|name| job.providers[plugin].source.is_called(name)) {
            return Ok(None);
        }
        let provider = ConfiguredProvider { is_older: true, ..own.provider.clone() };
        if let std::collections::hash_map::Entry::Vacant(entry) = self.0.entry(plugin) {
            let response: Bytes = executor.schema(&provider).await?;
            executor.take_trace(true);
            let resources =
                LazyNode::all(&response).filter(|(_, is_data, _)| !is_data).map(|(name, _, it)| (name, it));
            let settings = Node::of(read::<SchemaResponse>(response.clone()).provider);
            entry.insert(OlderRelease { settings, resources: resources.collect() }.into());
        }
        let older = &self.0[&plugin];
        let Some(schema) = older.resources.get(&subject.resource_type).cloned() else { return Ok(None) };
        let mut request: ConfigureRequest = read(provider.configure.clone());
        request.config = dynamic(&Packed::of(&whole(&older.settings, &packed(request.config).decode())));
        let provider = ConfiguredProvider { configure: request.encode_to_vec().into(), ..provider };
        let setting = Setting { provider, meta: own.meta.clone(), point: own.point.clone() };
        Ok(Some((Subject { schema, ..subject.clone() }, setting)))
    }
}

impl Resource<'_> {
    /// Says in the trace which releases it runs on.
    pub fn note_release(&mut self) {
        let step = self.executor.step_of(&self.setting.provider);
        self.executor.trace.providers =
            self.executor.rig.job.providers_in(&step).map(|it| it.binary.clone()).collect();
    }

    /// Creates it on the older release. A diff that is there already says nothing of the upgrade, so it must plan empty.
    pub async fn create_and_settle(&mut self, config: &Value) -> Result<Stored, End> {
        if !self.subject.schema.has_all_of(config) || !self.subject.schema.accepts(config) {
            return Err(misfit());
        }
        self.validate(config).await?;
        self.executor.rig.gateway.restore(&self.setting.point).await?;
        let stored = self.apply(&Stored::default(), config, &[]).await?;
        let created = self.executor.take_trace(true);
        self.refresh_and_plan(stored.clone(), config).await?;
        let planned = std::mem::replace(&mut self.executor.trace, created);
        if planned.plan.is_empty() { Ok(stored) } else { Err(misfit()) }
    }

    /// Also plans to create what the refresh finds gone.
    pub async fn refresh_and_plan(&mut self, stored: Stored, config: &Value) -> Result<Stored, End> {
        let stored = self.refresh(stored.outdated(), &[]).await?;
        if stored.state.is_null() {
            let (address, action) = (self.subject.name.clone(), "will be created".into());
            self.executor.trace.plan.push(PlannedChange { address, action, ..PlannedChange::default() });
        } else {
            self.show_plan(&stored, config).await?;
        }
        Ok(stored)
    }

    /// Null if it has none of its own.
    pub async fn object(&self, stored: &Stored) -> Value {
        self.executor.rig.gateway.object_of(&self.instance(&stored.state)).await.unwrap_or_default()
    }

    pub async fn change_outside(&mut self, stored: &Stored, change: &ObjectChange) -> Result<(), End> {
        let changed = self.executor.rig.gateway.change_outside(&self.instance(&stored.state), change).await;
        self.executor.trace.drifts.push(changed.map_err(|_| misfit())?);
        Ok(())
    }

    /// Refreshes and plans many copies together. Most resources read no list, and need no copies to show that.
    pub async fn multiply(&mut self, stored: Stored, config: &Value) -> Result<Stored, End> {
        let stored = self.refresh_and_plan(stored, config).await?;
        let exchanges = &self.executor.trace.traffic.exchanges;
        if !exchanges
            .iter()
            .any(|it| it.request.method == "GET" && it.operation.to_lowercase().contains("list"))
        {
            return Ok(stored);
        }
        let mut copies = vec![(stored.clone(), config.clone())];
        for number in 1..COPIES {
            let copy = renamed(config, &|name| format!("{name}-{number}").into());
            copies.push((self.apply(&Stored::default(), &copy, &[]).await?, copy));
        }
        self.executor.take_trace(true);
        for (stored, config) in copies {
            self.refresh_and_plan(stored, &config).await?;
        }
        // A diff is one resource's, and other cases look for that.
        self.executor.trace.plan.clear();
        Ok(stored)
    }
}
