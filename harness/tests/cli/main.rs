//! The `provoke` command from end to end, on real CLIs and providers. Each module is one behaviour. They share
//! one binary because linking is slow.

mod clock;
mod crash;
mod exit_codes;
mod faults;
mod handshake;
mod plain_folder;
mod step_options;
pub mod support;
