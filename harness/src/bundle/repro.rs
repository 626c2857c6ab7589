//! `repro/`: a program that shows the finding with only Go and the CLI, and the replies that it plays.
//!
//! It must never reach a real cloud. So it is written only where all of a provider's requests are known to go to its
//! endpoint or through its proxy, and where nothing in the configuration leads elsewhere.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::prelude::*;
use serde_json::{Value, json};

use super::schemas;
use crate::base::error::Result;
use crate::base::profile::{self, Replay};
use crate::gateway::CLUSTER_HOST;
use crate::oracle::Finding;
use crate::oracle::crash::Crash;
use crate::oracle::outcome::Outcome;
use crate::run::rig::{DEFAULT_REGISTRIES, arguments};
use crate::run::{Job, Prepared};
use crate::scenario::{Config, Kind, Scenario, Step, cluster_template, read_text};
use crate::store::Store;
use crate::trace::{Exchange, Server};

pub(super) const FOLDER: &str = "repro";
const PROGRAM: [(&str, &str); 6] = [
    ("go.mod", include_str!("../../repro/go.mod")),
    ("debug.go", include_str!("../../repro/debug.go")),
    ("main.go", include_str!("../../repro/main.go")),
    ("server.go", include_str!("../../repro/server.go")),
    ("tape.go", include_str!("../../repro/tape.go")),
    ("workspace.go", include_str!("../../repro/workspace.go")),
];
/// What the program has in place of the start of every URL.
const ENDPOINT: &str = "http://{server}/repro/v1";
/// Parts of the names of settings and variables that send requests elsewhere, or that read credentials.
const DIVERTING: [&str; 9] =
    ["proxy", "endpoint", "url", "host", "file", "bundle", "exec", "credentials", "tf_"];
/// The words of a configuration that runs a program, or that has the CLI itself call a cloud.
const ESCAPING: [&str; 3] = ["provisioner", "terraform_remote_state", "key_provider"];
/// They describe a body as it was before redaction, or a connection that is gone.
const STALE_HEADERS: [&str; 4] = ["content-length", "transfer-encoding", "connection", "x-amz-crc32"];

/// Its files, or why the finding cannot be shown that way.
pub(super) type Repro = std::result::Result<Vec<(String, String)>, String>;

/// `plain` is the run in real time, which may have shown the finding.
pub(super) fn make(plain: &Outcome, finding: &Finding, is_shown: bool, store: &Store) -> Result<Repro> {
    let has_signs =
        matches!(finding.kind, Kind::Panic | Kind::Error | Kind::Inconsistent | Kind::PerpetualDiff);
    if has_signs && !is_shown {
        return Ok(Err("a run in real time did not show it".into()));
    }
    let (scenario, job) = (&plain.scenario, Prepared::new(&plain.scenario, &plain.options, store)?.job);
    let Some(signs) = signs(plain, finding) else {
        return Ok(Err(format!("only provoke can tell its {} from a healthy run", finding.kind)));
    };
    if let Some(why) = obstacle_in_files(scenario)?.or_else(|| obstacle_in_run(plain, &job)) {
        return Ok(Err(why));
    }
    let (mut steps, mut config, mut before) = (Vec::new(), PathBuf::new(), None);
    for (step, trace, _) in plain.steps() {
        config = step.config.clone().unwrap_or(config);
        let before = before.replace(trace).cloned().unwrap_or_default();
        let (flags, objects) = (vec!["{variables}".into()], before.objects.unwrap_or_default());
        let Ok(commands) = arguments::of(step, flags, Path::new("saved.plan"), &before.state, &objects)
        else {
            return Ok(Err("the id to import comes from the state that it starts with".into()));
        };
        steps.push(json!({
            "name": step.name, "config": config, "backend": job.stages[&config].has_backend,
            "variables": step.variables, "varFiles": step.var_files, "env": step.env, "commands": commands,
            "succeeds": trace.succeeded, "exchanges": Vec::from_iter(trace.traffic.exchanges.iter().map(exchange)),
        }));
    }
    let mut providers = Vec::from_iter(&job.providers);
    providers.sort_by_key(|it| it.binary.name != plain.culprit(finding).name);
    let providers = providers.iter().map(|it| {
        let hosts = it.source.host.as_deref().map_or(DEFAULT_REGISTRIES.into(), |host| vec![host]);
        let addresses = hosts.iter().map(|host| format!("{host}/{}/{}", it.source.namespace, it.source.name));
        json!({"name": it.source.name, "addresses": Vec::from_iter(addresses), "version": it.published_as.first()})
    });
    let plan = json!({
        "cli": if job.cli.name == "terraform" { "terraform" } else { "tofu" },
        "providers": Vec::from_iter(providers), "signs": signs, "state": scenario.state,
        "kubeconfig": scenario.cluster.is_some(), "steps": steps, "env": environment(&job, store),
    });
    let files = PROGRAM.map(|(name, text)| (name, text.to_string())).into_iter();
    let files = files.chain([("repro.json", format!("{plan:#}\n"))]);
    Ok(Ok(files.map(|(name, text)| (format!("{FOLDER}/{name}"), text)).collect()))
}

/// The patterns that the CLI's output matches when the bug shows.
fn signs(plain: &Outcome, finding: &Finding) -> Option<Vec<String>> {
    Some(match finding.kind {
        Kind::Panic => {
            let crash =
                plain.trace.steps.last()?.deaths.iter().find_map(|death| Crash::parse(&death.stderr))?;
            let function = crash.own_frames().first()?.name();
            vec![
                "(panic|fatal error): ".into(),
                format!(r"\.{}\b", regex::escape(function.rsplit('.').next()?)),
            ]
        }
        Kind::Error => {
            let parts = finding.signature.split(['…', ':']).map(str::trim).filter(|part| part.len() > 2);
            parts.map(regex::escape).collect()
        }
        Kind::Inconsistent => {
            vec!["(?i)provider (produced|returned)|(bug|error|issue) (in|with) the provider".into()]
        }
        Kind::PerpetualDiff => vec![format!(r"# \S*{}\.\S+ (will|must) be", finding.resource_type.as_ref()?)],
        _ => return None,
    })
}

fn is_diverting(name: &str) -> bool {
    let name = name.to_lowercase();
    DIVERTING.iter().any(|part| name.contains(part)) && !name.starts_with("tf_var_")
}

fn obstacle_in_files(scenario: &Scenario) -> Result<Option<String>> {
    for file in scenario.code_files()? {
        let text = read_text(&scenario.dir.join(file))?;
        if let Some(word) = ESCAPING.iter().find(|word| text.contains(*word)) {
            return Ok(Some(format!("its configuration has a `{word}`, which could reach outside")));
        }
    }
    for root in scenario.steps.iter().filter_map(|step| step.config.clone()).chain([PathBuf::new()]) {
        let config = Config::read(&scenario.dir.join(root), None)?;
        let variables = scenario.steps.iter().flat_map(|step| step.env.keys());
        if let Some(name) =
            config.provider_settings.values().flatten().chain(variables).find(|it| is_diverting(it))
        {
            return Ok(Some(format!("it sets `{name}`, which could lead to a real service")));
        }
        if !config.remote_modules.is_empty() {
            return Ok(Some("it calls a remote module, which could reach outside".into()));
        }
    }
    Ok(None)
}

fn obstacle_in_run(plain: &Outcome, job: &Job) -> Option<String> {
    if let Some(it) = job.providers.iter().find(|it| profile::of(&it.source.name).replay == Replay::Unknown) {
        return Some(format!("provoke knows no sure way to keep {} from its real service", it.source.name));
    }
    let (scenario, traces) = (&plain.scenario, &plain.trace.steps);
    let exchanges = || traces.iter().flat_map(|trace| &trace.traffic.exchanges);
    let faults = || scenario.steps.iter().flat_map(|step| &step.faults);
    let is_other_cluster =
        |it: &Exchange| it.served_by == Server::Cluster && it.request.host() != CLUSTER_HOST;
    let is_left_out =
        |it: &Exchange| it.size > 0 && it.reply.as_ref().is_some_and(|reply| reply.body.is_empty());
    let obstacles = [
        (traces.iter().any(|it| !it.traffic.dials.is_empty()), "the provider dials another address"),
        (
            exchanges().any(|it| matches!(it.served_by, Server::Decoy(_))),
            "the provider dials another address",
        ),
        (exchanges().any(is_other_cluster), "it needs a cluster with a certificate of its own"),
        (cluster_template().is_match(&scenario.inputs()), "it needs a cluster with a certificate of its own"),
        (exchanges().any(is_left_out), "one of its replies is too long to keep"),
        (
            faults().any(|it| it.effect.hang || it.effect.delay.is_some()),
            "it needs a reply that comes late or never",
        ),
        (
            scenario.steps.iter().flat_map(Step::outside_folders).next().is_some(),
            "it needs another folder's state",
        ),
        (scenario.steps.iter().any(|step| !step.versions.is_empty()), "it needs two releases of a provider"),
        (scenario.scale.is_some(), "it compares several sizes"),
    ];
    obstacles.into_iter().find(|(is_there, _)| *is_there).map(|(_, why)| why.into())
}

fn environment(job: &Job, store: &Store) -> BTreeMap<String, String> {
    let mut env = BTreeMap::new();
    let mut set = |name: &str, value: String| env.insert(name.to_string(), value);
    for used in &job.providers {
        let profile = profile::of(&used.source.name);
        // A provider may use another vendor's SDK, for its object storage.
        for (name, value) in profile.credentials.iter().chain(profile::of("aws").credentials) {
            set(name, value.to_string());
        }
        for name in profile::all(|it| it.authority_variables) {
            set(name, "{authority}".into());
        }
        for name in profile.metadata_variables {
            set(name, "{server}".into());
        }
        match profile.replay {
            Replay::Variables(variables) => {
                for (name, value) in variables {
                    set(name, value.replace("{endpoint}", ENDPOINT));
                }
            }
            Replay::EndpointSettings { prefix, ending } => {
                let settings = schemas::settings(schemas::of(&used.binary, store));
                for setting in settings.children.iter().filter(|it| it.name.ends_with(ending)) {
                    set(&format!("{prefix}{}", setting.name.to_uppercase()), format!("{ENDPOINT}/"));
                }
            }
            Replay::Proxy | Replay::Unknown => {}
        }
    }
    env
}

fn exchange(exchange: &Exchange) -> Value {
    let (request, reply) = (&exchange.request, exchange.reply.clone().unwrap_or_default());
    let headers =
        Vec::from_iter(reply.headers.iter().filter(|(name, _)| !STALE_HEADERS.contains(&name.as_str())));
    let mut entry = json!({
        "method": request.method, "url": request.url(), "call": request.call_name(),
        "request": String::from_utf8_lossy(&request.body), "status": reply.status, "headers": headers,
        "cut": exchange.is_cut,
    });
    match str::from_utf8(&reply.body) {
        Ok(text) => entry["body"] = text.into(),
        Err(_) => entry["binary"] = BASE64_STANDARD.encode(&reply.body).into(),
    }
    entry
}
