//! `scenario.hcl` and the `.tf` files beside it: read, check, write.

mod constraints;
mod model;

pub(crate) use constraints::Constraints;
pub use model::Kind;
pub(crate) use model::*;
