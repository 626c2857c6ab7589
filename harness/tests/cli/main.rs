//! The `provoke` command from end to end, on real CLIs and providers. Each module is one behaviour. They share
//! one binary because linking is slow.

mod exit_codes;
pub mod support;
