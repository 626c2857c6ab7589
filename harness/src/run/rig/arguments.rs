//! The CLI commands that make up a step. They use only what Terraform 0.13 and every later CLI share,
//! unless the step asks for more.

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::scenario::{Command, Step};
use crate::trace::{Instance, Object};

pub(crate) fn of(
    step: &Step,
    variable_flags: Vec<String>,
    plan: &Path,
    state: &[Instance],
    objects: &[Object],
) -> Result<Vec<Vec<String>>> {
    let words = |words: &[&str]| words.iter().map(|word| word.to_string()).collect::<Vec<_>>();
    let plan = plan.display().to_string();
    let mut main = match step.command {
        Command::Apply => words(&["apply", "-auto-approve"]),
        Command::Plan => words(&["plan"]),
        Command::Refresh => words(&["refresh"]),
        Command::Destroy => words(&["destroy", "-auto-approve"]),
        Command::Import => words(&["import"]),
        Command::Show => words(&["plan", "-out", &plan]),
    };
    main.extend(words(&["-no-color", "-input=false"]));
    main.extend(variable_flags);
    main.extend(step.targets.iter().map(|target| format!("-target={target}")));
    main.extend(step.replace.iter().map(|address| format!("-replace={address}")));
    main.extend(step.parallelism.map(|count| format!("-parallelism={count}")));
    if step.skip_refresh {
        main.push("-refresh=false".into());
    }
    Ok(match (step.command, &step.address) {
        (Command::Show, _) => vec![main, words(&["show", "-json", &plan])],
        (Command::Import, Some(address)) => {
            let held = state.iter().find(|instance| instance.address == *address);
            let id = step.id.clone().or_else(|| held?.import_id(objects)).ok_or_else(|| {
                Error::input(format!("step {:?} imports {address}, which is not in state", step.name))
                    .remedy("give the step an `id`")
            })?;
            main.extend([address.clone(), id]);
            held.map(|_| words(&["state", "rm", address])).into_iter().chain([main]).collect()
        }
        _ => vec![main],
    })
}
