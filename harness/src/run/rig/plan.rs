//! Reads the plan that the CLI prints. Text is the one form that every CLI since Terraform 0.13 has.

use std::io::BufRead;
use std::sync::LazyLock;

use regex::Regex;

use crate::trace::PlannedChange;

/// A changed text of many lines shows each of them, and all name the same attribute.
const MOST_LINES_FOR_AN_ATTRIBUTE: usize = 100;

/// Reads a line at a time, because a plan may be longer than the output that a trace keeps.
pub(crate) fn planned_changes(output: impl BufRead) -> Vec<PlannedChange> {
    static HEADING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^  # ([^(].*?) ((?:will be|must be|is tainted).*)$").expect("valid"));
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^( {6,})(?:([-+~]) )?("[^"]*"|[\w-]+)? *(.*)$"#).expect("valid"));
    let lines =
        output.split(b'\n').map_while(Result::ok).map(|line| String::from_utf8_lossy(&line).into_owned());
    let plan = lines.skip_while(|line| !line.ends_with("will perform the following actions:"));
    let mut changes: Vec<PlannedChange> = Vec::new();
    // The blocks and collections that are open, each with its indentation and whether it changes as a whole.
    let mut open: Vec<(usize, String, bool)> = Vec::new();
    let path = |open: &[(usize, String, bool)]| {
        let names = open.iter().map(|(_, name, _)| name.as_str()).filter(|name| !name.is_empty());
        names.collect::<Vec<_>>().join(".")
    };
    for line in plan.take_while(|line| !line.starts_with("Plan: ")) {
        if let Some(heading) = HEADING.captures(&line) {
            changes.push(PlannedChange {
                address: heading[1].into(),
                action: heading[2].into(),
                ..Default::default()
            });
            open.clear();
        }
        let (Some(change), Some(parts)) = (changes.last_mut(), LINE.captures(&line)) else { continue };
        let Some(mark) = parts.get(2).map(|mark| mark.as_str()) else {
            if line.ends_with("-> (known after apply)") {
                // A closing bracket stands two columns further in than the mark that opened it.
                open.retain(|(outer, ..)| *outer < parts[1].len());
                change.unknown.push(path(&open));
            }
            continue;
        };
        let (indent, rest) = (parts[1].len(), &parts[4]);
        open.retain(|(outer, ..)| *outer < indent);
        // A quoted name is a map's key or a list's element, which is data and not schema.
        let name = parts.get(3).map_or("", |name| name.as_str());
        let name = if name.starts_with('"') || !rest.starts_with(['=', '{']) { "" } else { name };
        let opens = rest.trim_end_matches(" # forces replacement").ends_with(['{', '[', '(']);
        let inside_whole = open.iter().any(|(.., whole)| *whole);
        open.push((indent, name.into(), mark != "~"));
        let changes_within = opens && mark == "~";
        if !inside_whole && !changes_within {
            let path = path(&open);
            let shown = change.lines.iter().rev().take_while(|(other, _)| *other == path).count();
            if shown < MOST_LINES_FOR_AN_ATTRIBUTE || line.ends_with("# forces replacement") {
                change.lines.push((path, line.trim().into()));
            }
        }
    }
    changes.retain(|change| !change.action.starts_with("will be read"));
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_gives_the_paths_of_what_changes() {
        let output = r#"OpenTofu will perform the following actions:

  # data.a_b.d will be read during apply
  # (config will be reloaded to verify a check block)
 <= data "a_b" "d" {
      + id = (known after apply)
    }

  # a_b.c["x y"] will be updated in-place
  ~ resource "a_b" "c" {
        id      = "1"
      ~ tags    = {
          + "new" = "1"
        }
      ~ version = "v1" -> "1"

      ~ spec {
          ~ inner {
              + rule {
                  + key = "k"
                }
            }
          - size = 1 -> null
        }
    }

Plan: 0 to add, 1 to change, 0 to destroy.
"#;
        let [change] = &planned_changes(output.as_bytes())[..] else {
            panic!("one managed resource changes")
        };
        assert_eq!(change.address, r#"a_b.c["x y"]"#);
        let paths: Vec<&str> = change.lines.iter().map(|(path, _)| path.as_str()).collect();
        assert_eq!(paths, ["tags", "version", "spec.inner.rule", "spec.size"]);
    }
}
