//! A scenario as plain data.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::trace::Lapse;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scenario {
    /// The folder as the user named it, without a trailing slash.
    pub name: String,
    /// The folder, absolute. Every other path here is relative to it.
    pub dir: PathBuf,
    pub format: Format,
    pub title: String,
    pub report: Option<String>,
    /// Left out of `cargo test`, because it is slow or needs large binaries of its own.
    pub nightly: bool,
    pub cli: Option<Cli>,
    /// The `provider` blocks. The configuration may need further providers.
    pub providers: Vec<Provider>,
    pub cluster: Option<Cluster>,
    pub localhost: Option<DecoyMode>,
    pub pod: Option<DecoyMode>,
    /// A state file to start from.
    pub state: Option<PathBuf>,
    /// A HAR file whose exchanges are replayed in place of the built-in clouds.
    pub recording: Option<PathBuf>,
    /// Whether moto answers for AWS, ahead of the derived clouds.
    pub moto: bool,
    /// Whether an object that nothing has made is taken to exist. If it is not said, one is for a data source alone.
    pub presume: Option<bool>,
    /// An OpenAPI document from which a further cloud is derived. It is absolute if `--openapi` names it.
    pub openapi: Option<PathBuf>,
    /// A file of corrections to the derived clouds.
    pub corrections: Option<PathBuf>,
    /// Whether REST's conventions answer what nothing else serves.
    pub conventions: bool,
    /// A file of what a provider has shown of the operations that conventions serve.
    pub shapes: Option<PathBuf>,
    pub stubs: Vec<Stub>,
    pub scale: Option<Scale>,
    pub steps: Vec<Step>,
}

/// Says who answers the requests that no built-in cloud does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Format {
    /// moto if it is installed, or else nobody.
    #[default]
    One,
    /// The derived clouds.
    Two,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum CliName {
    #[default]
    OpenTofu,
    Terraform,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cli {
    pub name: CliName,
    pub version: Option<String>,
    pub fixed_in: Option<String>,
}

/// A provider's address, without the host when that is a CLI's default registry.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Source {
    pub host: Option<String>,
    pub namespace: String,
    pub name: String,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(host) = &self.host {
            write!(f, "{host}/")?;
        }
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provider {
    pub source: Source,
    pub version: String,
    pub fixed_in: Option<String>,
}

/// A Kubernetes cluster that exists before the first step, in `~/.kube/config`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cluster {
    pub version: Option<String>,
}

/// How a decoy answers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum DecoyMode {
    #[default]
    Refuse,
    NotFound,
    Redirect,
    Cluster,
}

/// A canned reply, which takes precedence over any cloud.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stub {
    /// A glob over the host name. Without it the stub answers on every host.
    pub host: Option<String>,
    pub target: Target,
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

/// A variable to run at several sizes, to see how each request's count grows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scale {
    pub variable: String,
    pub sizes: Vec<u64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Command {
    #[default]
    Apply,
    Plan,
    Refresh,
    Destroy,
    Import,
    Show,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub name: String,
    pub command: Command,
    pub variables: BTreeMap<String, Value>,
    pub var_files: Vec<PathBuf>,
    pub env: BTreeMap<String, String>,
    pub targets: Vec<String>,
    pub replace: Vec<String>,
    /// `refresh = false`.
    pub skip_refresh: bool,
    /// A folder whose files replace the configuration, from this step on.
    pub config: Option<PathBuf>,
    /// The resource to import. If state holds it already, it is forgotten first.
    pub address: Option<String>,
    /// The id to import. By default, that of the object which state holds at `address`.
    pub id: Option<String>,
    /// For this step alone, other releases of providers, each by its type or its address.
    pub versions: BTreeMap<String, String>,
    pub parallelism: Option<u32>,
    pub outside: Vec<Outside>,
    pub budget: Budget,
    pub faults: Vec<Fault>,
    pub expects: Vec<Expect>,
    /// The `expect "plan"` blocks: regexes over the lines of the step's plan.
    pub plans: Vec<String>,
}

/// What someone else does before a step's command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Outside {
    /// Changes the object that state holds at an address.
    Object {
        resource: String,
        change: ObjectChange,
    },
    /// Applies a Kubernetes object, whole or in part.
    Manifest(Value),
    /// Deletes the Kubernetes object that a manifest names.
    DeletedManifest(Value),
    Folder(OutsideFolder),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum ObjectChange {
    Edit(Vec<Edit>),
    Delete,
}

/// Another configuration, with a state of its own that `terraform_remote_state` reads.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct OutsideFolder {
    /// Its folder, which is a sibling of the scenario's if the configuration itself names it. A state file that has a name
    /// of its own stands for its folder.
    pub config: PathBuf,
    /// Its own state gives the outputs, and nothing is applied.
    pub has_state: bool,
}

/// What a step may cost. Past any of the first three it is a `slow-path`. Past any of the others it is
/// stopped as a `stall`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Budget {
    pub requests: Option<u64>,
    pub bytes: Option<u64>,
    pub time: Option<Duration>,
    pub stop_after_time: Option<Duration>,
    pub stop_after_real_time: Option<Duration>,
    pub stop_after_repeats: Option<u64>,
}

/// Which requests a fault or a stub is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Target {
    /// The method may be `*`. In the path, `*` stays within a segment and `**` crosses segments.
    Request {
        method: String,
        path: String,
    },
    Operation(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub target: Target,
    /// How many requests for each URL go through first.
    pub after: u32,
    /// How often it then fires for each URL. `None` is every time.
    pub times: Option<u32>,
    pub effect: Effect,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Effect {
    pub edits: Vec<Edit>,
    pub status: Option<u16>,
    pub body: Option<String>,
    pub delay: Option<Duration>,
    pub hang: bool,
    pub truncate: Option<usize>,
    pub reset: bool,
    pub lapse: Option<Lapse>,
}

/// A change to whatever an RFC 9535 JSONPath selects in a reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub path: String,
    pub change: Change,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Change {
    Null,
    Remove,
    Empty,
    Set(Value),
}

/// A kind of finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// The provider process died.
    Panic,
    /// A call made no progress until a timeout or the step's budget.
    Stall,
    /// A step repeats one read for resource after resource, or costs more than it states.
    SlowPath,
    /// A request went to localhost, the in-cluster address or a deleted cluster.
    Misdirected,
    /// A plan straight after a good apply is not empty.
    PerpetualDiff,
    /// The CLI rejects the provider's plan or result as a provider bug.
    Inconsistent,
    /// State and the cloud disagree on whether an object exists.
    StateMismatch,
    /// A plan is not empty, and only a provider's release has changed since a good apply.
    UpgradeDiff,
    /// An update succeeds, and never sends a changed value that a create would have sent.
    LostUpdate,
    /// A field that the provider wrote is changed outside, and the plan stays empty.
    MissedDrift,
    /// A sensitive value shows in the CLI's output, or in an attribute that is not marked.
    Leak,
    /// A provider that is built with `-race` reports a data race.
    Race,
    /// An ordinary error. No run has it as a finding, but a report or a bisection can be about one.
    Error,
}

impl Kind {
    pub(crate) const NAMES: [(&str, Kind); 12] = [
        ("panic", Kind::Panic),
        ("stall", Kind::Stall),
        ("slow-path", Kind::SlowPath),
        ("misdirected", Kind::Misdirected),
        ("perpetual-diff", Kind::PerpetualDiff),
        ("inconsistent", Kind::Inconsistent),
        ("state-mismatch", Kind::StateMismatch),
        ("upgrade-diff", Kind::UpgradeDiff),
        ("lost-update", Kind::LostUpdate),
        ("missed-drift", Kind::MissedDrift),
        ("leak", Kind::Leak),
        ("race", Kind::Race),
    ];

    /// Whether a scenario of format 1 neither has nor expects such findings.
    pub(crate) fn needs_format_2(self) -> bool {
        matches!(self, Self::UpgradeDiff | Self::LostUpdate | Self::MissedDrift | Self::Leak | Self::Race)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Kind::NAMES.get(*self as usize).map_or("error", |(name, _)| name))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Expect {
    /// `None` is `expect "error"`: an ordinary diagnostic.
    pub kind: Option<Kind>,
    /// A regex over the finding's signature, or over the diagnostic's text.
    pub matches: Option<String>,
}

impl Expect {
    pub fn of(kind: Kind, matches: Option<String>) -> Self {
        Self { kind: Some(kind).filter(|kind| *kind != Kind::Error), matches }
    }
}

impl Scenario {
    /// Whether a data source gets the object that it looks up, though nothing has made that.
    pub fn presumes_for_lookups(&self) -> bool {
        self.format == Format::Two && self.presume.is_none() && self.recording.is_none()
    }
}

impl Step {
    pub fn outside_folders(&self) -> impl Iterator<Item = &OutsideFolder> {
        self.outside
            .iter()
            .filter_map(|it| if let Outside::Folder(folder) = it { Some(folder) } else { None })
    }

    /// Whether it reads every object again, and then plans.
    pub fn plans_after_a_refresh(&self) -> bool {
        matches!(self.command, Command::Plan | Command::Apply | Command::Show)
            && !self.skip_refresh
            && self.targets.is_empty()
    }

    /// Whether someone else changes an object before its command.
    pub fn has_drift(&self) -> bool {
        self.outside.len() > self.outside_folders().count()
    }
}

impl Fault {
    pub fn is_stale(&self) -> bool {
        self.effect.lapse == Some(Lapse::Stale)
    }

    /// Whether it answers with a status of its own.
    pub fn refuses(&self) -> bool {
        self.effect.status.is_some()
    }
}
