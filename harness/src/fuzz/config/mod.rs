//! Configurations: how to vary them, and how to write them as HCL.
//!
//! A configuration is sparse JSON: it holds only what a person would write.

mod breadth;
pub(crate) mod credentials;
pub(crate) mod examples;
pub(crate) mod explorer;
mod formats;
pub(super) mod guesses;
mod markers;
pub(super) mod mend;
mod repair;
mod start;
mod thicken;
pub(crate) mod tree;
mod variants;
