//! Finds settings with which a whole provider works.

use std::sync::Arc;

use prost::Message;
use serde_json::Value;

use super::executor::{ConfiguredProvider, Executor, Interrupt};
use super::healthy::Setting;
use super::resource::{End, Resource, Stored};
use crate::base::error::{Error, Result};
use crate::base::profile::{self, KubernetesUse};
use crate::fuzz::case_result::ProviderError;
use crate::fuzz::config::credentials;
use crate::fuzz::config::guesses::Guesses;
use crate::fuzz::config::mend::Mender;
use crate::fuzz::provider_block::ProviderBlock;
use crate::fuzz::survey::Subject;
use crate::plugin::protocol::messages::{ConfigureRequest, ValidateProviderRequest, dynamic};
use crate::plugin::schema::Node;
use crate::plugin::value::{of_profile, whole};
use crate::trace::method::{CONFIGURE, VALIDATE_PROVIDER};
use crate::trace::value::Packed;

/// How often each group of settings is mended, and how often the same settings are tried for what they have taught.
const MOST_TRIES: usize = 8;
/// How many types are tried, to see whether the provider sends any request.
const MOST_PROBED: usize = 8;

/// Settings that the provider has taken.
pub(super) struct Configured {
    pub setting: Setting,
    pub config: Value,
    /// The operations that REST's conventions have served meanwhile.
    pub guessed: Vec<String>,
}

pub(super) struct Search<'a> {
    pub executor: &'a mut Executor,
    pub schema: &'a Node,
    pub subjects: &'a [Arc<Subject>],
    /// With no provider yet, and with the clouds as they are before any request.
    pub blank: Setting,
}

impl Search<'_> {
    async fn errors_of(&mut self, provider: &ConfiguredProvider, method: &str, request: impl Message) -> Result<Vec<ProviderError>> {
        match self.executor.call(provider, method, &request.encode_to_vec().into(), &[]).await {
            Ok(response) => Ok(response.errors),
            Err(Interrupt::Ended) => Ok(vec![ProviderError { text: "it crashes or stalls".into(), attribute: Vec::new() }]),
            Err(Interrupt::Failed(error)) => Err(error),
        }
    }

    async fn attempt(&mut self, config: &Value) -> Result<Result<Configured, Vec<ProviderError>>> {
        let sent = dynamic(&Packed::of(&whole(self.schema, config)));
        let request = ValidateProviderRequest { config: sent.clone() };
        let mut errors = self.errors_of(&ConfiguredProvider::default(), VALIDATE_PROVIDER, request).await?;
        if !errors.is_empty() {
            return Ok(Err(errors));
        }
        let request = ConfigureRequest { cli_version: self.executor.rig.job.cli.version.clone(), config: sent };
        let provider = ConfiguredProvider { configure: request.encode_to_vec().into(), ..Default::default() };
        let gateway = self.executor.rig.gateway.clone();
        let mut guessed = Vec::new();
        for _ in 0..MOST_TRIES {
            gateway.restore(&self.blank.point).await?;
            self.executor.take_trace(true);
            let before = gateway.catalogue().guessed().lessons();
            errors = self.errors_of(&provider, CONFIGURE, request.clone()).await?;
            let exchanges = self.executor.take_trace(true).traffic.exchanges.into_iter();
            guessed = exchanges.filter(|it| it.needs_conventions()).map(|it| it.operation).collect();
            if gateway.catalogue().guessed().lessons() == before {
                break;
            }
        }
        if !errors.is_empty() {
            return Ok(Err(errors));
        }
        let setting = Setting { provider, meta: self.blank.meta.clone(), point: gateway.save().await? };
        Ok(Ok(Configured { setting, config: config.clone(), guessed }))
    }

    /// Many providers take any settings, and say only for each resource that they lack an address or a token.
    async fn sends_requests(&mut self, setting: &Setting) -> Result<bool> {
        let mut simplest = Vec::from_iter(self.subjects.iter().cloned());
        simplest.sort_by_key(|it| (!it.is_data(), it.schema.bytes()));
        // The very simplest often work something out by themselves.
        let step = (simplest.len() / MOST_PROBED).max(1);
        for subject in simplest.iter().step_by(step) {
            let subject = Subject::clone(subject);
            let config = Guesses::default().required(&subject.schema);
            self.executor.begin_case(None);
            let mut resource = Resource::new(self.executor, &subject, setting);
            let ended = match subject.is_data() {
                true => resource.read_data(&config, &[]).await,
                false => resource.apply(&Stored::default(), &config, &[]).await.map(drop),
            };
            if let Err(End::Interrupted(Interrupt::Failed(error))) = ended {
                return Err(error);
            }
            if self.executor.take_trace(true).traffic.exchanges.iter().any(|it| it.derived_service().is_some()) && self.executor.has_requested {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Mends `config` until the provider takes it. It is left as the last that was tried.
    async fn mended(&mut self, config: &mut Value) -> Result<Result<Configured, Vec<ProviderError>>> {
        let guesses = Guesses::default();
        let mut mender = Mender::new(self.schema, &guesses, &[]);
        let mut attempt = self.attempt(config).await?;
        for _ in 0..MOST_TRIES {
            let Some(next) = attempt.as_ref().err().and_then(|errors| mender.mend(config, errors)) else { break };
            *config = next;
            attempt = self.attempt(config).await?;
        }
        Ok(attempt)
    }

    /// The profile's settings, and guesses for whatever else the provider needs.
    async fn guessed(&mut self, name: &str) -> Result<Result<Configured, Vec<ProviderError>>> {
        let (profile, mut config) = (profile::of(name), Guesses::default().required(self.schema));
        let given = of_profile(self.schema, name);
        for (name, value) in given.as_object().into_iter().flatten() {
            config[name] = value.clone();
        }
        if profile.has_an_account || !profile.credentials.is_empty() || profile.kubernetes == KubernetesUse::Client {
            return self.mended(&mut config).await;
        }
        let (groups, mut first) = (credentials::in_order(self.schema), Err(Vec::new()));
        for (nth, group) in groups.iter().enumerate() {
            for (node, value) in group.iter().filter(|(node, _)| given[&node.name].is_null()) {
                config[&node.name] = value.clone();
            }
            // A required setting has a fitting value from the start.
            for (node, value) in groups.iter().flatten().rev().filter(|(node, _)| nth == 0 && node.required) {
                config[&node.name] = value.clone();
            }
            let mut tried = config.clone();
            match self.mended(&mut tried).await? {
                Ok(found) if groups.len() == 1 || self.sends_requests(&found.setting).await? => return Ok(Ok(found)),
                attempt if first.is_err() => first = attempt,
                _ => {}
            }
        }
        Ok(first)
    }

    pub async fn run(mut self, block: Option<&ProviderBlock>) -> Result<Configured> {
        let name = self.executor.rig.job.providers[0].source.name.clone();
        let found = match block {
            Some(block) => self.attempt(&block.config(self.schema)?).await?,
            None => self.guessed(&name).await?,
        };
        found.map_err(|errors| {
            let refusal = Vec::from_iter(errors.into_iter().map(|error| error.text)).join("\n");
            match block {
                Some(block) => Error::input(format!("{name} refuses the settings in {}: {refusal}", block.file))
                    .remedy("mend them; the provider sees no other file of yours, and none of your environment"),
                None => Error::input(format!("provoke finds no settings that {name} accepts: {refusal}")).remedy(format!(
                    "write a provider block with fake credentials into a file, as in `provider \"{name}\" {{ token = \"fake\" }}`, and add --provider-block FILE"
                )),
            }
        })
    }
}
