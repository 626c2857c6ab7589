//! The steps that make a capture's requests again.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Capture;
use crate::base::profile;
use crate::scenario::{Command, Kind, Scenario, Step};
use crate::trace::har::Page;

/// The CLI's flags whose value may be the next word.
const WITH_VALUE: [&str; 11] = [
    "var",
    "var-file",
    "target",
    "replace",
    "out",
    "state",
    "state-out",
    "backup",
    "parallelism",
    "lock-timeout",
    "config",
];

/// A variable's value as the CLI's `-var` takes it: a string, unless it is a list or an object.
pub(crate) fn assignment(text: &str) -> Option<(String, Value)> {
    let (name, value) = text.split_once('=')?;
    let structured = || {
        let body: Value = hcl::from_str(&format!("value = {value}")).ok()?;
        body.get("value").cloned()
    };
    let is_structured =
        value.starts_with(['[', '{']) && value.matches(['[', '{', '(', '!', '-']).count() < 64;
    Some((name.into(), is_structured.then(structured).flatten().unwrap_or_else(|| value.into())))
}

/// `None` for a command that calls no provider, such as `init`.
pub(super) fn of_arguments(arguments: &[String]) -> Option<Step> {
    let mut words = arguments.iter().map(String::as_str);
    let command = match words.find(|word| !word.starts_with('-'))? {
        "apply" => Command::Apply,
        "plan" => Command::Plan,
        "refresh" => Command::Refresh,
        "destroy" => Command::Destroy,
        "import" => Command::Import,
        _ => return None,
    };
    let (mut step, mut operands) = (Step { command, ..Step::default() }, Vec::new());
    while let Some(word) = words.next() {
        let flag = word.trim_start_matches('-');
        let (flag, value) = flag.split_once('=').map_or((flag, None), |(flag, value)| (flag, Some(value)));
        let value =
            value.or_else(|| (word.starts_with('-') && WITH_VALUE.contains(&flag)).then(|| words.next())?);
        match (flag, value) {
            _ if !word.starts_with('-') => operands.push(word.to_string()),
            ("var", Some(text)) => step.variables.extend(assignment(text)),
            ("var-file", Some(file)) => step.var_files.push(file.replace('\\', "/").into()),
            ("target", Some(address)) => step.targets.push(address.into()),
            ("replace", Some(address)) => step.replace.push(address.into()),
            ("refresh", Some("false")) => step.skip_refresh = true,
            ("destroy", None | Some("true")) if command == Command::Apply => step.command = Command::Destroy,
            ("refresh-only", None | Some("true")) => step.command = Command::Refresh,
            _ => {}
        }
    }
    match (step.command, <[String; 2]>::try_from(operands)) {
        (Command::Import, Ok([address, id])) => (step.address, step.id) = (Some(address), Some(id)),
        (Command::Import, Err(_)) => return None,
        // Applying a saved plan refreshes nothing.
        (Command::Apply, Err(operands)) => step.skip_refresh |= !operands.is_empty(),
        _ => {}
    }
    Some(step)
}

/// A saved plan is applied with the options that it was made with.
fn of_commands(commands: &[Vec<String>]) -> Vec<Step> {
    let (mut steps, mut saved) = (Vec::new(), None::<Step>);
    for arguments in commands {
        let Some(mut step) = of_arguments(arguments) else { continue };
        let has = |flag: &str| {
            arguments.iter().any(|word| word.replacen("--", "-", 1).split('=').next() == Some(flag))
        };
        if step.command == Command::Plan && has("-out") {
            let command = if has("-destroy") { Command::Destroy } else { Command::Apply };
            saved = Some(Step { command, skip_refresh: true, ..step.clone() });
        } else if step.command == Command::Apply && step.skip_refresh && !has("-refresh") {
            step = saved.take().unwrap_or(step);
        }
        steps.push(step);
    }
    steps
}

/// The command that would make a page's requests.
pub(super) fn guess(page: &Page) -> Command {
    let requests = page.exchanges.iter().map(|exchange| &exchange.request);
    let writes: Vec<_> = requests.filter(|request| !request.is_read()).collect();
    let deletes = |request: &&crate::base::http::Request| {
        request.method == "DELETE" || request.action().is_some_and(|action| action.starts_with("Delete"))
    };
    match () {
        () if writes.is_empty() => Command::Plan,
        () if writes.iter().all(deletes) => Command::Destroy,
        () => Command::Apply,
    }
}

/// `base` is the configuration's folder. If that is a scenario, its steps know what a capture does not.
pub(super) fn of_capture(capture: &Capture, base: &Scenario, notes: &mut Vec<String>) -> Vec<Step> {
    let known = if base.is_plain() { &[][..] } else { &base.steps };
    if capture.is_har && !known.is_empty() {
        // A recording holds what a fault did to a reply, but not that the reply was late or never came.
        let mut steps = known.to_vec();
        for step in &mut steps {
            step.faults
                .retain(|fault| fault.effect.hang || fault.effect.reset || fault.effect.delay.is_some());
            step.expects.retain(|expect| expect.kind != Some(Kind::StateMismatch));
        }
        return steps;
    }
    let mut steps = of_commands(&capture.commands);
    if steps.is_empty() {
        let whole = [guess(&Page { title: String::new(), exchanges: (&capture.exchanges).into() })];
        let commands = if capture.is_har { &capture.guesses[..] } else { &whole };
        steps.extend(commands.iter().map(|&command| Step { command, ..Step::default() }));
        notes.push("the file does not say which command ran, so check `command` in scenario.hcl".into());
    }
    let several = steps.len() > 1;
    let is_whole_run =
        known.len() >= steps.len() && steps.iter().zip(known).all(|(a, b)| a.command == b.command);
    for (index, step) in steps.iter_mut().enumerate() {
        step.name =
            if several { format!("{}-{}", index + 1, step.command) } else { step.command.to_string() };
        let same_command = known.iter().filter(|other| other.command == step.command);
        let likeliest =
            same_command.rev().max_by_key(|other| other.expects.is_empty() == capture.crash.is_none());
        let model = if several && is_whole_run { known.get(index) } else { likeliest };
        if let Some(model) = model {
            step.variables = model.variables.clone().into_iter().chain(step.variables.clone()).collect();
            (step.env, step.config) = (model.env.clone(), model.config.clone());
            // With nothing to replay, the mock clouds answer, and so need the faults again.
            if capture.exchanges.is_empty() {
                step.faults.clone_from(&model.faults);
            }
            step.var_files.splice(..0, model.var_files.clone());
        }
        let named = std::mem::take(&mut step.var_files);
        for file in named {
            match within(&base.dir, &file) {
                Some(found) => step.var_files.push(found),
                None if model.is_some() => {}
                None => notes.push(format!(
                    "the command read {}, which is not in the configuration's folder; give its values with --var-file or --var",
                    file.display()
                )),
            }
        }
    }
    steps
}

/// The file in `dir` that the recorded command knew by this path, which may be another machine's.
fn within(dir: &Path, file: &Path) -> Option<PathBuf> {
    let parts: Vec<_> = file.iter().collect();
    let tails = (0..parts.len()).map(|start| parts[start..].iter().collect::<PathBuf>());
    tails
        .filter(|tail| tail.is_relative() && tail.iter().all(|part| part != ".."))
        .find(|tail| dir.join(tail).is_file())
}

/// A provider and its twin, such as google and google-beta, have the same functions in packages of their own names.
pub(super) fn crash_pattern(signature: &str) -> String {
    let frame = |word: &str| match word.split_once('.').map(|(package, rest)| (profile::twins(package), rest))
    {
        Some((twins @ [_, ..], rest)) => format!(r"({})\.{}", twins.join("|"), regex::escape(rest)),
        _ => regex::escape(word),
    };
    Vec::from_iter(signature.split(' ').map(frame)).join(" ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn step(line: &str) -> Option<Step> {
        of_arguments(&line.split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_crash_in_the_beta_provider_is_known_in_its_twin() {
        let pattern = regex::Regex::new(&crash_pattern("nil dereference in google-beta.read < a.b")).unwrap();
        let found = ["google", "google-beta", "aws"]
            .map(|it| pattern.is_match(&format!("nil dereference in {it}.read < a.b")));
        assert_eq!(found, [true, true, false]);
    }

    #[test]
    fn a_saved_plan_is_applied_as_it_was_made() {
        let commands = ["plan --destroy -var n=3 --out=p", "apply p"]
            .map(|it| it.split(' ').map(String::from).collect());
        let applied = of_commands(&commands).remove(1);
        assert_eq!((applied.command, json!(applied.variables)), (Command::Destroy, json!({"n": "3"})));
    }

    #[test]
    fn the_log_of_a_whole_scenario_gives_each_step_its_own_variables() {
        let dir = tempfile::tempdir().unwrap();
        let apply =
            |name, n| format!("step {name:?} {{\ncommand = \"apply\"\nvariables = {{ n = {n} }}\n}}\n");
        let text = format!("title = \"t\"\n{}{}", apply("create", 1), apply("resize", 3));
        std::fs::write(dir.path().join("scenario.hcl"), text).unwrap();
        std::fs::write(dir.path().join("main.tf"), "variable \"n\" {}").unwrap();
        let capture = Capture { commands: vec![vec!["apply".into()]; 2], ..Capture::default() };
        let steps = of_capture(&capture, &Scenario::load(dir.path()).unwrap(), &mut Vec::new());
        assert_eq!(json!([steps[0].variables, steps[1].variables]), json!([{"n": 1}, {"n": 3}]));
    }

    #[test]
    fn a_commands_flags_become_its_steps_options() {
        let apply =
            step("apply -destroy -var n=3 --var=l=[\"a\"] -target a.b -var-file=env\\x.tfvars").unwrap();
        assert_eq!(
            (apply.command, json!(apply.variables)),
            (Command::Destroy, json!({"l": ["a"], "n": "3"}))
        );
        assert_eq!((apply.targets, apply.var_files), (vec!["a.b".into()], vec!["env/x.tfvars".into()]));
        assert!(step("apply -parallelism 2 saved.plan").unwrap().skip_refresh);
        assert!(!step("apply -parallelism 2").unwrap().skip_refresh);
        assert_eq!(step("import -no-color a.b x=1").unwrap().id.as_deref(), Some("x=1"));
        assert_eq!(step("init -upgrade"), None);
    }
}
