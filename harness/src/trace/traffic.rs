//! The requests and connections of a step.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::http::{Reply, Request};

/// In the reply to a request that a recording does not hold, it says how the nearest recorded one differs.
pub(crate) const MISMATCH_HEADER: &str = "x-provoke-mismatch";

/// The derived service that answers by REST's conventions, for any API that nothing describes.
pub(crate) const GUESSED: &str = "REST API";
/// The cloud that gives out tokens beside it.
pub(crate) const OAUTH: &str = "oauth";

/// What the gateway saw.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Traffic {
    pub exchanges: Vec<Exchange>,
    pub dials: Vec<Dial>,
    /// One for each of the step's faults.
    pub faults: Vec<FaultUse>,
    /// How the user can have some of the requests served that nothing did.
    pub gap_remedy: Option<String>,
    /// The data sources that were given an object which nothing had made, such as `aws_vpc "prod"`.
    pub presumed: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Exchange {
    pub request: Request,
    /// The operation's name, or else the method and path.
    pub operation: String,
    pub served_by: Server,
    /// As the client got it. `None` if it never came. A long body is left out.
    pub reply: Option<Reply>,
    /// As it would have been, if a fault changed it.
    pub healthy: Option<Reply>,
    /// The length of the reply's body.
    pub size: usize,
    /// Whether the connection broke before the end of the body.
    #[serde(default)]
    pub is_cut: bool,
    /// Equal for equal replies.
    pub digest: u64,
    /// The step's faults that fired on it, by position.
    pub faults: Vec<usize>,
    pub alteration: Option<Alteration>,
    #[serde(default)]
    pub lapse: Option<Lapse>,
    /// The JSONPaths of the described fields that a derived reply does not have, if a crash has followed it.
    pub lacks: Vec<String>,
    pub start: Duration,
    pub end: Duration,
}

impl Exchange {
    pub fn status(&self) -> Option<u16> {
        self.reply.as_ref().map(|reply| reply.status)
    }

    pub fn status_text(&self) -> String {
        self.status().map_or("no reply".into(), |status| status.to_string())
    }

    pub fn is_read(&self) -> bool {
        match self.served_by {
            Server::Derived { only_asks, .. } => only_asks,
            _ => self.request.is_read(),
        }
    }

    pub fn derived_service(&self) -> Option<&str> {
        match &self.served_by {
            Server::Derived { service, .. } => Some(service),
            _ => None,
        }
    }

    pub fn is_guessed(&self) -> bool {
        self.served_by.is_guessed()
    }

    pub fn is_for_a_token(&self) -> bool {
        matches!(&self.served_by, Server::Cloud(name) if name == OAUTH)
    }

    /// Whether it would be a gap without REST's conventions.
    pub fn needs_conventions(&self) -> bool {
        self.is_guessed() || self.is_for_a_token()
    }

    /// What a fault's `after` and `times` count it by.
    pub fn counting_key(&self) -> String {
        self.request.counting_key(&self.operation)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Server {
    /// A built-in cloud, by name.
    Cloud(String),
    /// A cloud that is derived from its description, which also says whether the operation only asks.
    Derived {
        service: String,
        only_asks: bool,
        /// Whether the operation is one that a hand-written cloud serves for its own objects.
        takes_over: bool,
    },
    Cluster,
    Decoy(Decoy),
    Moto,
    Stub,
    Recording,
    /// Nothing in provoke serves it.
    #[default]
    Nobody,
}

impl Server {
    pub fn is_guessed(&self) -> bool {
        matches!(self, Self::Derived { service, .. } if service == GUESSED)
    }
}

/// How a reply fails to tell what the service has done or holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Lapse {
    /// The request takes effect, and its reply is lost.
    CarriedOut,
    /// The reply is a success, and the request has no effect.
    Ignored,
    /// A read answers as it would have before the object's last write.
    Stale,
}

impl Lapse {
    pub const ALL: [Self; 3] = [Self::CarriedOut, Self::Ignored, Self::Stale];

    /// Whether it can happen to a read, or to a write.
    pub fn is_for(self, is_read: bool) -> bool {
        self == Self::CarriedOut || is_read == (self == Self::Stale)
    }

    /// Its attribute in a `fault` block.
    pub fn name(self) -> &'static str {
        match self {
            Self::CarriedOut => "carried_out",
            Self::Ignored => "ignore",
            Self::Stale => "stale",
        }
    }
}

/// Somewhere that no request should go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Decoy {
    Localhost,
    Pod,
    Deleted,
}

/// A connection that was refused, or a name that did not resolve.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dial {
    pub place: Decoy,
    pub address: String,
    pub at: Duration,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FaultUse {
    pub fired: u64,
    /// The paths that selected nothing in any reply.
    pub idle_paths: Vec<String>,
}

/// How a reply whose document a fault has changed compares with what the API may send.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Alteration {
    /// Whether the vendor describes the reply.
    pub is_described: bool,
    /// Whether it keeps to the description, and keeps the types of the healthy reply.
    pub is_allowed: bool,
    /// Whether it has lost its payload or an identifier.
    pub lacks_essentials: bool,
}
