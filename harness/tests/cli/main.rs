//! The `provoke` command from end to end, on real CLIs and providers. Each module is one behaviour. They share
//! one binary because linking is slow.

mod accounts;
mod bisect;
mod causes;
mod clock;
mod conventions;
mod crash;
mod derived;
mod doctor;
mod exit_codes;
mod faults;
mod first_use;
mod fuzz;
mod fuzz_history;
mod fuzz_kinds;
mod fuzz_whole;
mod handshake;
mod hints;
mod history_verdicts;
mod import;
mod lapses;
mod lookups;
mod moto;
mod output;
mod outside;
mod plain_folder;
mod project;
mod race;
mod real_folders;
mod report;
mod repro;
mod saved_files;
mod serve;
mod step_options;
pub mod support;
mod upgrade;
mod verdicts;
