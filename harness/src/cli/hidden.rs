//! The subcommands that provoke starts itself. They come before argument parsing, and before any thread.

use std::path::Path;
use std::process::ExitCode;

use crate::base::error::{Context, Error, Result};
use crate::plugin::launcher;
use crate::{fuzz, run, sandbox};

pub(super) fn main() -> Option<ExitCode> {
    let arguments: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
    let succeeded = match &arguments[..] {
        [command, socket, provider] if command == launcher::SUBCOMMAND => {
            launcher::main(Path::new(socket), provider)
                .inspect_err(|cause| eprintln!("provoke: {cause}"))
                .is_ok()
        }
        [command, role] if command == sandbox::SUBCOMMAND => {
            let ended = in_sandbox(role);
            if ended.is_err() {
                sandbox::reply(&ended);
            }
            ended.is_ok()
        }
        _ => return None,
    };
    Some(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn in_sandbox(role: &str) -> Result<()> {
    let inside = sandbox::enter()?;
    // A task that panics would otherwise leave the run waiting for it.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(4)
    }));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.or_machine("cannot start the sandbox's runtime")?;
    sandbox::reply(&Ok(()));
    match role {
        sandbox::PROBE => Ok(()),
        fuzz::worker::ROLE => runtime.block_on(fuzz::worker::serve(inside)),
        run::ROLE => runtime.block_on(run::serve(inside)),
        _ => Err(Error::internal(format!("no sandbox has the role {role:?}"))),
    }
}
