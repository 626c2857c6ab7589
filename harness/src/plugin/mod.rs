//! Provider processes, and the tap that sits between them and the CLI.

pub(crate) mod coverage;
pub(crate) mod grpc;
pub(crate) mod launcher;
mod memory;
pub(crate) mod process;
pub(crate) mod protocol;
mod stderr;
pub(crate) mod tap;

pub(crate) use memory::{Memory, prime};
pub(crate) use stderr::crash_start;
