//! `provoke completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Console, Exit};

const EXAMPLES: &str = "\
Examples:
  provoke completions bash > ~/.local/share/bash-completion/completions/provoke
  provoke completions fish > ~/.config/fish/completions/provoke.fish";

/// Print the script that completes provoke's arguments in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    shell: Shell,
}

pub(super) fn main(arguments: &Arguments, console: &Console) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Arguments::command(), "provoke", &mut script);
    let script = String::from_utf8_lossy(&script);
    console.print(&script);
    console.json(&serde_json::json!({"format": crate::base::json::FORMAT, "script": script}));
    Exit::Fine
}
