//! What every other folder uses.

pub(crate) mod descriptions;
pub(crate) mod error;
pub(crate) mod http;
pub(crate) mod json;
pub(crate) mod json_path;
pub(crate) mod pattern;
pub(crate) mod profile;
pub(crate) mod scratch;
pub(crate) mod text;
pub(crate) mod xml;
