//! With no exchange to replay, the steps that bring a provider to the call in which it crashed.

use crate::base::error::Result;
use crate::oracle::crash::Crash;
use crate::scenario::{Command, Scenario, Step, code_in, parse_code};
use crate::trace::affinity;

/// What a frame's name has for a call, and the command that makes that call. The first that fits counts. The outer
/// frames name the call, and in a trace that is cut short the provider's own may.
const CALLS: [(&str, Command); 12] = [
    ("ImportResourceState", Command::Import),
    (".ReadResource", Command::Refresh),
    ("PlanResourceChange", Command::Plan),
    ("ReadDataSource", Command::Plan),
    ("Server).Validate", Command::Plan),
    ("Server).Configure", Command::Plan),
    ("Create", Command::Apply),
    ("Update", Command::Apply),
    ("Delete", Command::Destroy),
    ("ApplyResourceChange", Command::Apply),
    ("Import", Command::Import),
    ("Read", Command::Refresh),
];

fn command_of(frames: &str) -> Command {
    let frames = frames.replace("(*Resource).create", "Create").replace("(*Resource).delete", "Delete");
    CALLS.iter().find(|(part, _)| frames.contains(part)).map_or(Command::Apply, |(_, command)| *command)
}

/// The resource whose type has most in common with the frames.
fn likeliest_resource(scenario: &Scenario, frames: &str) -> Result<Option<String>> {
    let mut addresses = Vec::new();
    for (_, text) in code_in(&scenario.dir)? {
        let body = parse_code(&text).unwrap_or_default();
        let address = |block: &hcl_edit::structure::Block| {
            Vec::from_iter(block.labels.iter().map(|it| it.as_str())).join(".")
        };
        addresses.extend(body.get_blocks("resource").map(address));
    }
    Ok(addresses
        .into_iter()
        .max_by_key(|address| affinity(address.split('.').next().unwrap_or_default(), frames)))
}

/// `steps` are those of the log's commands if it has any, and otherwise one guess.
pub(super) fn fit(
    mut steps: Vec<Step>,
    crash: &Crash,
    are_logged: bool,
    has_state: bool,
    base: &Scenario,
    notes: &mut Vec<String>,
) -> Result<Vec<Step>> {
    let frames = String::from_iter(
        crash.goroutines.iter().take(1).flatten().map(|frame| frame.function.clone() + " "),
    );
    let needed = command_of(&frames);
    let is_update = needed == Command::Apply && !frames.contains("Create") && frames.contains("Update");
    let Some(last) = steps.last_mut() else { return Ok(steps) };
    if !are_logged {
        last.address = if needed == Command::Import { likeliest_resource(base, &frames)? } else { None };
        last.command = match needed {
            Command::Refresh => Command::Plan,
            Command::Import if last.address.is_none() => Command::Plan,
            other => other,
        };
        last.name = last.command.to_string();
    }
    let needs_an_object = is_update || ![Command::Apply, Command::Plan].contains(&needed);
    let create = Step {
        name: "create".into(),
        command: Command::Apply,
        address: None,
        id: None,
        faults: Vec::new(),
        ..last.clone()
    };
    if needs_an_object
        && !has_state
        && !steps[..steps.len() - 1].iter().any(|step| step.command == Command::Apply)
    {
        steps.insert(0, create);
    }
    if is_update && !has_state {
        notes.push("the crash came in an update, so give the last step the `variables` or the `config` that change the resource".into());
    }
    Ok(steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steps_lead_to_the_call_that_the_frames_name() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(
            dir.path().join("main.tf"),
            "resource \"a_pool\" \"p\" {}\nresource \"a_disk\" \"d\" {}\n",
        )
        .unwrap();
        let base = Scenario::load(dir.path()).unwrap();
        for (functions, expected) in [
            ("a.poolRead a.poolCreate s.(*Server).ApplyResourceChange", "apply"),
            ("a.poolRead s.(*Server).ReadResource", "apply, plan"),
            ("a.poolDelete", "apply, destroy"),
            ("a.poolImporter s.(*Server).ImportResourceState", "apply, import a_pool.p"),
            ("a.checkCreate s.(*Server).PlanResourceChange", "plan"),
        ] {
            let frames =
                String::from_iter(functions.split(' ').map(|name| format!("x.test/{name}()\n\ta.go:1\n")));
            let crash = Crash::parse(&format!("panic: x\n{frames}")).unwrap();
            let steps = fit(vec![Step::default()], &crash, false, false, &base, &mut Vec::new()).unwrap();
            let shown = steps
                .iter()
                .map(|it| format!("{} {}", it.command, it.address.as_deref().unwrap_or_default()));
            assert_eq!(Vec::from_iter(shown.map(|it| it.trim().to_string())).join(", "), expected);
        }
    }
}
