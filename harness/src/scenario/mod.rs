//! `scenario.hcl` and the `.tf` files beside it: read, check, write.

mod model;

pub use model::Kind;
pub(crate) use model::*;
