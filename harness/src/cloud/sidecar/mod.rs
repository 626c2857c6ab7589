//! The real servers that stand behind the gateway: their processes, and the connections to them.

pub(crate) mod client;
pub(crate) mod process;
