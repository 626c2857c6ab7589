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
use crate::fuzz::config::tree::with;
use crate::fuzz::provider_block::ProviderBlock;
use crate::fuzz::survey::Subject;
use crate::plugin::protocol::messages::{ConfigureRequest, ValidateProviderRequest, dynamic};
use crate::plugin::schema::Node;
use crate::plugin::value::{of_profile, whole};
use crate::trace::Exchange;
use crate::trace::method::{CONFIGURE, VALIDATE_PROVIDER};
use crate::trace::value::Packed;

/// How often each group of settings is mended, and how often the same settings are tried for what they have taught.
const MOST_TRIES: usize = 8;
/// How many types are tried, to see whether the provider sends any request.
const MOST_PROBED: usize = 24;

/// Settings that the provider has taken.
pub(super) struct Configured {
    pub setting: Setting,
    pub config: Value,
    /// The operations that REST's conventions serve for every process, as it starts.
    pub guessed: Vec<String>,
}

pub(super) struct SettingsSearch<'a> {
    pub executor: &'a mut Executor,
    pub schema: &'a Node,
    pub subjects: &'a [Arc<Subject>],
    /// With no provider yet, and with the clouds as they are before any request.
    pub blank: Setting,
}

fn guessed_among(exchanges: Vec<Exchange>) -> Vec<String> {
    exchanges.into_iter().filter(Exchange::needs_conventions).map(|it| it.operation).collect()
}

impl SettingsSearch<'_> {
    async fn errors_of(
        &mut self,
        provider: &ConfiguredProvider,
        method: &str,
        request: impl Message,
    ) -> Result<Vec<ProviderError>> {
        match self.executor.call(provider, method, &request.encode_to_vec().into(), &[]).await {
            Ok(response) => Ok(response.errors),
            Err(Interrupt::Ended) => {
                Ok(vec![ProviderError { text: "it crashes or stalls".into(), attribute: Vec::new() }])
            }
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
        let request =
            ConfigureRequest { cli_version: self.executor.rig.job.cli.version.clone(), config: sent };
        let provider = ConfiguredProvider { configure: request.encode_to_vec().into(), ..Default::default() };
        let gateway = self.executor.rig.gateway.clone();
        let mut guessed = Vec::new();
        for _ in 0..MOST_TRIES {
            gateway.restore(&self.blank.point).await?;
            self.executor.take_trace(true);
            let before = gateway.catalogue().guessed().lessons();
            errors = self.errors_of(&provider, CONFIGURE, request.clone()).await?;
            guessed = guessed_among(self.executor.take_trace(true).traffic.exchanges);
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

    /// A few types from all over the schema.
    fn probed(&self) -> Vec<Arc<Subject>> {
        let step = self.subjects.len().div_ceil(MOST_PROBED).max(1);
        self.subjects.iter().step_by(step).cloned().collect()
    }

    /// The requests of one create or read, with the least configuration.
    async fn probe(&mut self, subject: &Subject, setting: &Setting) -> Result<Vec<Exchange>> {
        let subject = subject.clone();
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
        let exchanges = self.executor.take_trace(true).traffic.exchanges;
        Ok(if self.executor.has_requested { exchanges } else { Vec::new() })
    }

    /// How many of a few types send a request. Many providers take any settings, and say only for each resource that they
    /// lack an address or a token.
    async fn working_types(&mut self, setting: &Setting) -> Result<usize> {
        let mut working = 0;
        for subject in self.probed() {
            let exchanges = self.probe(&subject, setting).await?;
            working += usize::from(exchanges.iter().any(|it| it.derived_service().is_some()));
        }
        Ok(working)
    }

    /// The guessed operations that a process calls only for its first resource, as when it logs in late. No later case shows
    /// them, and yet every finding's scenario needs them.
    async fn late_login(&mut self, setting: &Setting) -> Result<Vec<String>> {
        let gateway = self.executor.rig.gateway.clone();
        self.executor.retire(&setting.provider).await;
        for subject in self.probed() {
            let mut first = Vec::new();
            for _ in 0..MOST_TRIES {
                gateway.restore(&setting.point).await?;
                let before = gateway.catalogue().guessed().lessons();
                first = self.probe(&subject, setting).await?;
                if gateway.catalogue().guessed().lessons() == before {
                    break;
                }
                self.executor.retire(&setting.provider).await;
            }
            if first.is_empty() || !self.executor.is_running(&setting.provider) {
                continue;
            }
            gateway.restore(&setting.point).await?;
            let again = self.probe(&subject, setting).await?;
            first.retain(|it| again.iter().all(|other| other.operation != it.operation));
            return Ok(guessed_among(first));
        }
        Ok(Vec::new())
    }

    /// Mends `config` until the provider takes it.
    async fn mended(&mut self, mut config: Value) -> Result<Result<Configured, Vec<ProviderError>>> {
        let guesses = Guesses::default();
        let mut mender = Mender::new(self.schema, &guesses, &[]);
        let mut attempt = self.attempt(&config).await?;
        for _ in 0..MOST_TRIES {
            let Some(next) = attempt.as_ref().err().and_then(|errors| mender.mend(&config, errors)) else {
                break;
            };
            config = next;
            attempt = self.attempt(&config).await?;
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
        if profile.has_an_account
            || !profile.credentials.is_empty()
            || profile.kubernetes == KubernetesUse::Client
        {
            return self.mended(config).await;
        }
        let (groups, mut best, mut most) = (credentials::in_order(self.schema), Err(Vec::new()), 0);
        for (nth, group) in groups.iter().enumerate() {
            for (node, value) in group.iter().filter(|(node, _)| given[&node.name].is_null()) {
                config[&node.name] = value.clone();
            }
            // A required setting has a fitting value from the start.
            for (node, value) in groups.iter().flatten().rev().filter(|(node, _)| nth == 0 && node.required) {
                config[&node.name] = value.clone();
            }
            let mut attempt = self.mended(config.clone()).await?;
            // One kind of credential may have a format that cannot be guessed, where another will do.
            if let Err(errors) = &attempt {
                let is_named = |node: &Node| {
                    errors.iter().any(|it| it.text.contains(&node.name) || it.attribute.contains(&node.name))
                };
                let refused =
                    Vec::from_iter(group.iter().filter(|(node, _)| !node.required && is_named(node)));
                if !refused.is_empty() && refused.len() < group.len() {
                    for (node, _) in refused {
                        config = with(self.schema, &config, std::slice::from_ref(&node.name), None);
                    }
                    attempt = self.mended(config.clone()).await?;
                }
            }
            let working = match &attempt {
                Ok(found) if groups.len() > 1 => self.working_types(&found.setting).await?,
                _ => 0,
            };
            // More settings are worth having only if they make clearly more types work.
            if best.is_err() || working > most + most / 4 {
                (best, most) = (attempt, working);
            }
            if 3 * most >= 2 * self.subjects.len().min(MOST_PROBED) {
                break;
            }
        }
        Ok(best)
    }

    pub async fn run(mut self, block: Option<&ProviderBlock>) -> Result<Configured> {
        let name = self.executor.rig.job.providers[0].source.name.clone();
        let found = match block {
            Some(block) => self.attempt(&block.config(self.schema)?).await?,
            None => self.guessed(&name).await?,
        };
        let mut found = found.map_err(|errors| {
            let refusal = Vec::from_iter(errors.into_iter().map(|error| error.text)).join("\n");
            match block {
                Some(block) => Error::input(format!("{name} refuses the settings in {}: {refusal}", block.file))
                    .remedy("mend them; the provider sees no other file of yours, and none of your environment"),
                None => Error::input(format!("provoke finds no settings that {name} accepts: {refusal}")).remedy(format!(
                    "write a provider block with fake credentials into a file, as in `provider \"{name}\" {{ token = \"fake\" }}`, and add --provider-block FILE"
                )),
            }
        })?;
        let profile = profile::of(&name);
        if profile.descriptions.is_empty() && profile.kubernetes != KubernetesUse::Client {
            found.guessed.extend(self.late_login(&found.setting).await?);
        }
        Ok(found)
    }
}
