//! `scenario.hcl` and the `.tf` files beside it: read, check, write.

mod above;
mod code;
mod config;
mod connection;
mod constant;
mod constraints;
mod declarations;
mod discover;
mod faults;
mod files;
mod load;
mod model;
mod names;
mod options;
mod outside;
mod reading;
mod remote_state;
mod repeated_keys;
mod save;
mod shared;
mod steps;
mod syntax;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod upgrade;
mod variable_files;
mod write;

pub(crate) use above::files_above;
pub(crate) use code::{Code, Literal, Role};
pub(crate) use config::Config;
pub(crate) use connection::{KUBECONFIG_VARIABLE, cluster_template};
pub(crate) use constant::constant;
pub(crate) use constraints::Constraints;
pub(crate) use discover::discover;
pub(crate) use faults::parse_faults;
pub(crate) use files::{
    code_in, copy_entry, copy_folder, create_output_folder, files_under, is_configuration, is_variable_file,
};
pub use model::Kind;
pub(crate) use model::*;
pub(crate) use names::suggestion;
pub(crate) use options::{Choice, Options, Override};
pub(crate) use reading::NamedPaths;
pub(crate) use remote_state::{RemoteState, outputs_in};
pub(crate) use shared::{Given, automatic_variables};
pub(crate) use syntax::parse_code;
pub(crate) use text::{decode, plain_text, read_text, read_text_within};
pub(crate) use upgrade::older_release;
pub(crate) use variable_files::check_variable_files;
pub(crate) use write::hcl_value;

/// The file that makes a folder a scenario.
pub(crate) const FILE_NAME: &str = "scenario.hcl";
pub(crate) const LOCK_FILE: &str = ".terraform.lock.hcl";
