//! Runs real Terraform and OpenTofu providers against mock clouds that misbehave on purpose.
//!
//! [`Run`] runs a scenario and gives an [`Outcome`], whose [`Finding`]s a test can assert on.
//! [`MockCloud`] puts one of the clouds, with its faults, on a `wiremock` server.

#![warn(missing_docs)]
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod base;
mod bundle;
mod cli;
mod cloud;
mod fuzz;
#[doc(hidden)]
pub mod fuzzing;
mod gateway;
mod import;
mod oracle;
mod plugin;
mod redact;
mod report;
mod run;
mod sandbox;
mod scenario;
mod store;
mod trace;

pub use base::error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use cli::main;
pub use gateway::wiremock::MockCloud;
pub use oracle::outcome::Outcome;
pub use oracle::{Finding, Likelihood};
pub use run::api::{Run, use_command};
pub use scenario::Kind;
