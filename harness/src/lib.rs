//! Runs real Terraform and OpenTofu providers against mock clouds that misbehave on purpose.
//!
//! [`Run`] runs a scenario and gives an [`Outcome`], whose [`Finding`]s a test can assert on.

#![warn(missing_docs)]

mod api;
mod cli;
mod cloud;
mod error;
mod gateway;
mod har;
mod http;
mod kube;
mod oracle;
mod plugin;
mod redact;
mod report;
mod run;
mod sandbox;
mod scenario;
mod store;
mod trace;

pub use api::{Run, use_command};
#[doc(hidden)]
pub use cli::main;
pub use error::{Error, ErrorKind, Result};
pub use oracle::Finding;
pub use oracle::outcome::Outcome;
pub use scenario::Kind;
