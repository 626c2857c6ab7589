//! An outcome, in the forms that people and programs read.

pub(crate) mod cases;
pub(crate) mod json;
pub(crate) mod markdown;
pub(crate) mod reply_diff;
mod snapshot;
pub(crate) mod snapshot_files;
pub(crate) mod terminal;
pub(crate) mod text;
pub(crate) mod timeline;
