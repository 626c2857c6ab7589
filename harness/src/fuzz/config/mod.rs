//! Configurations: how to vary them, and how to write them as HCL.
//!
//! A configuration is sparse JSON: it holds only what a person would write.

pub(crate) mod explorer;
mod guesses;
pub(crate) mod render;
mod repair;
pub(crate) mod tree;
mod variants;
