//! Runs real Terraform and OpenTofu providers against mock clouds that misbehave on purpose.
//!
//! [`Run`] runs a scenario and gives an [`Outcome`], whose [`Finding`]s a test can assert on.
//! [`MockCloud`] puts one of the clouds, with its faults, on a `wiremock` server.

#![warn(missing_docs)]
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod api;
mod bisect;
mod cli;
mod cloud;
mod drive;
mod error;
mod fuzz;
#[doc(hidden)]
pub mod fuzzing;
mod gateway;
mod har;
mod http;
mod import;
mod json;
#[cfg(test)]
mod kept_requests;
mod kube;
mod mock_cloud;
mod moto;
mod oracle;
mod plugin;
mod redact;
mod report;
mod run;
mod sandbox;
mod scenario;
mod scratch;
mod shrink;
mod sidecar;
mod store;
mod trace;

pub use api::{Run, use_command};
#[doc(hidden)]
pub use cli::main;
pub use error::{Error, ErrorKind, Result};
pub use mock_cloud::MockCloud;
pub use oracle::Finding;
pub use oracle::outcome::Outcome;
pub use scenario::Kind;
