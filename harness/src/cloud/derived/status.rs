//! Which fields are statuses, and the value that a client waits for.

/// Where an object comes to rest, likeliest first, in lower case and without separators.
const SETTLED: &[&str] = &[
    "active",
    "available",
    "inservice",
    "ready",
    "running",
    "runnable",
    "enabled",
    "created",
    "createcomplete",
    "createsuccessful",
    "createsucceeded",
    "creationsuccessful",
    "creationsucceeded",
    "succeeded",
    "successful",
    "success",
    "completed",
    "complete",
    "deployed",
    "associated",
    "attached",
    "provisioned",
    "registered",
    "online",
    "insync",
    "issued",
    "healthy",
    "operational",
    "normal",
    "stable",
    "steady",
    "ok",
    "done",
    "accepted",
    "approved",
    "verified",
    "connected",
    "published",
    "applied",
    "started",
    "finished",
    "valid",
    "trained",
    "idle",
    "up",
];
const MOST_STATUSES: usize = 64;
const JOB_ENDS: [&str; 6] = ["succeeded", "successful", "completed", "complete", "finished", "done"];
const ENDED: &[&str] = &["deleted", "terminated", "disassociated", "detached", "deletecomplete", "deleting"];
/// Parts of the values that no client waits for.
const UNSETTLED: &[&str] =
    &["ing", "progress", "fail", "error", "delet", "unspecified", "unknown", "invalid"];

/// The statuses that a verb leads to, where those are not the usual ones.
const AFTER: [(&[&str], &[&str]); 7] = [
    (&["start", "resume", "boot"], &["running", "started", "active"]),
    (&["stop", "shutdown"], &["stopped", "terminated", "offline", "inactive"]),
    (&["pause", "suspend"], &["paused", "suspended"]),
    (&["enable", "activate"], &["enabled", "active"]),
    (&["disable", "deactivate"], &["disabled", "inactive"]),
    (&["associate"], &["associated"]),
    (&["attach"], &["attached"]),
];

pub(super) fn is_status(words: &[String]) -> bool {
    let is_word = |word: &String| ["status", "state", "lifecycle"].contains(&word.as_str());
    match words {
        [.., life, cycle] if life == "life" => cycle == "cycle",
        [.., status, last] if last == "code" => is_word(status),
        [.., last] => is_word(last),
        [] => false,
    }
}

fn bare(value: &str) -> String {
    value.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// The one among `values` that is `wanted`, however it is spelt. Without values it is `wanted` itself.
pub(super) fn spelt<'a>(values: &'a [String], wanted: &'a str) -> Option<&'a str> {
    if values.is_empty() {
        return Some(wanted);
    }
    values.iter().map(String::as_str).find(|value| bare(value) == bare(wanted))
}

/// The status that `verb` asks for by itself, as `stop` does.
pub(super) fn asked_by(verb: &str, values: &[String]) -> Option<String> {
    let (_, wanted) = AFTER.iter().find(|(verbs, _)| verbs.contains(&verb))?;
    let found = wanted.iter().find_map(|wanted| spelt(values, wanted))?;
    Some(if values.is_empty() { found.to_uppercase() } else { found.into() })
}

pub(super) fn settled(values: &[String]) -> String {
    // Hundreds of values are a catalogue, such as that of instance types, and not statuses.
    if values.len() > MOST_STATUSES {
        return values[0].clone();
    }
    let bare_values: Vec<String> = values.iter().map(|value| bare(value)).collect();
    let is_at_rest = |value: &String| !UNSETTLED.iter().any(|part| value.contains(part));
    let is_negated = |value: &str, word: &str| {
        ["in", "un", "not", "non", "de", "dis"].iter().any(|not| value.ends_with(&format!("{not}{word}")))
    };
    let equal = SETTLED.iter().find_map(|word| bare_values.iter().position(|value| value == word));
    let ending = || {
        let ends_in = |word: &&str| {
            bare_values.iter().position(|it| is_at_rest(it) && it.ends_with(word) && !is_negated(it, word))
        };
        SETTLED.iter().find_map(ends_in)
    };
    // What can both run and end is a job, whose end is awaited.
    let is_running = |at: &usize| ["running", "started"].contains(&&*bare_values[*at]);
    let end_of_job = || bare_values.iter().position(|value| JOB_ENDS.contains(&&**value));
    let equal = equal.filter(is_running).and_then(|_| end_of_job()).or(equal);
    let position = equal.or_else(ending).or_else(|| bare_values.iter().position(is_at_rest));
    values.get(position.unwrap_or(0)).map_or("ACTIVE", String::as_str).into()
}

pub(super) fn ended(values: &[String]) -> Option<String> {
    let found = ENDED.iter().find_map(|word| spelt(values, word))?;
    Some(if values.is_empty() { found.to_uppercase() } else { found.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_settled_status_is_one_that_nobody_waits_to_pass() {
        for (values, expected) in [
            ("CREATING ACTIVE DELETING", "ACTIVE"),
            ("QUEUED RUNNING SUCCEEDED", "SUCCEEDED"),
            ("pending in-service", "in-service"),
            ("STATE_UNSPECIFIED FLEET_INACTIVE FLEET_ACTIVE", "FLEET_ACTIVE"),
            ("CREATE_IN_PROGRESS CREATE_FAILED DORMANT", "DORMANT"),
        ] {
            assert_eq!(settled(&Vec::from_iter(values.split(' ').map(String::from))), expected);
        }
    }
}
