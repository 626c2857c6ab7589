//! Runs real Terraform and OpenTofu providers against mock clouds that misbehave on purpose.

mod cloud;
mod error;
mod http;
mod kube;
mod scenario;
mod store;

pub use error::{Error, ErrorKind, Result};
pub use scenario::Kind;
