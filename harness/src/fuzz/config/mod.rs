//! Configurations: their schemas and values, how to vary them, and how to write them as HCL.
//!
//! A configuration is sparse JSON: it holds only what a person would write.

pub(crate) mod explorer;
mod guesses;
pub(crate) mod plan;
pub(crate) mod render;
mod repair;
pub(crate) mod schema;
pub(crate) mod tree;
pub(crate) mod value;
mod variants;
