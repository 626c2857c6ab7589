//! Reads what the CLI printed. Text is the one form that every CLI since Terraform 0.13 has.

use std::sync::LazyLock;

use regex::Regex;

/// The errors in a step's output, each as one line without its indentation or wrapping.
pub(crate) fn errors(output: &str) -> Vec<String> {
    let mut errors: Vec<String> = Vec::new();
    let mut in_error = false;
    for line in output.lines().map(|line| line.trim_start_matches(['│', '╷', '╵']).trim()) {
        if let Some(summary) = line.strip_prefix("Error: ") {
            errors.push(format!("{summary}:"));
            in_error = true;
        } else if ["Warning: ", "Stack trace from ", "panic: ", "SIGQUIT: "]
            .iter()
            .any(|start| line.starts_with(start))
        {
            in_error = false;
        } else if let Some(error) =
            errors.last_mut().filter(|_| in_error && !line.is_empty() && !is_excerpt(line))
        {
            error.push(' ');
            error.push_str(line);
        }
    }
    errors.into_iter().map(|error| error.trim_end_matches(':').into()).collect()
}

/// Whether a line shows where in the configuration an error is.
fn is_excerpt(line: &str) -> bool {
    static EXCERPT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(with \S+,$|on \S+ line \d+|\d+:( |$))").expect("valid"));
    EXCERPT.is_match(line)
}

/// The resource type in an address such as `module.m["a.b"].aws_eks_cluster.c[0].name`, and what follows the
/// resource's name.
pub(crate) fn split_address(address: &str) -> (String, String) {
    static INDEX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\[("(\\.|[^"\\])*"|[^\]]*)\]"#).expect("valid"));
    let plain = INDEX.replace_all(address, "");
    let mut parts: &[&str] = &plain.split('.').collect::<Vec<_>>();
    while let ["module", _, rest @ ..] | ["data", rest @ ..] = parts {
        parts = rest;
    }
    (parts.first().copied().unwrap_or_default().into(), parts.get(2..).unwrap_or_default().join("."))
}

/// What a plan wants to do to one managed resource.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct PlannedChange {
    pub address: String,
    /// Such as `will be updated in-place`.
    pub action: String,
    /// The path of each changed attribute or block, and the line that shows it.
    pub attributes: Vec<(String, String)>,
    /// The paths of the collections and blocks that become unknown as a whole.
    pub unknown: Vec<String>,
}

pub(crate) fn planned_changes(output: &str) -> Vec<PlannedChange> {
    static HEADING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^  # (.+?) ((?:will be|must be|is tainted).*)$").expect("valid"));
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^( {6,})(?:([-+~]) )?("[^"]*"|[\w-]+)? *(.*)$"#).expect("valid"));
    let Some((_, plan)) = output.split_once("will perform the following actions:") else { return Vec::new() };
    let mut changes: Vec<PlannedChange> = Vec::new();
    // The blocks and collections that are open, each with its indentation and whether it changes as a whole.
    let mut open: Vec<(usize, String, bool)> = Vec::new();
    let path = |open: &[(usize, String, bool)]| {
        let names = open.iter().map(|(_, name, _)| name.as_str()).filter(|name| !name.is_empty());
        names.collect::<Vec<_>>().join(".")
    };
    for line in plan.lines().take_while(|line| !line.starts_with("Plan: ")) {
        if let Some(heading) = HEADING.captures(line) {
            changes.push(PlannedChange {
                address: heading[1].into(),
                action: heading[2].into(),
                ..Default::default()
            });
            open.clear();
        }
        let (Some(change), Some(parts)) = (changes.last_mut(), LINE.captures(line)) else { continue };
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
            change.attributes.push((path(&open), line.trim().into()));
        }
    }
    changes.retain(|change| !change.action.starts_with("will be read"));
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_unwrapped_and_loses_its_excerpt() {
        let output = "\nError: creating it: no\n\n  with a_b.c,\n  on main.tf line 3, in resource \"a_b\" \"c\":\n   \
                      3: resource \"a_b\" \"c\" {\n\nIt was\nrefused.\n\nWarning: old\n\nVery.\n\nError: second\n";
        assert_eq!(errors(output), ["creating it: no: It was refused.", "second"]);
    }

    #[test]
    fn an_address_gives_its_type_whatever_its_keys_hold() {
        let split = split_address(r#"module.m["a.b]"].module.n.aws_x.c[0].rule[1].name"#);
        assert_eq!(split, ("aws_x".into(), "rule.name".into()));
    }

    #[test]
    fn a_plan_gives_the_paths_of_what_changes() {
        let output = r#"OpenTofu will perform the following actions:

  # data.a_b.d will be read during apply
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
        let [change] = &planned_changes(output)[..] else { panic!("one managed resource changes") };
        assert_eq!(change.address, r#"a_b.c["x y"]"#);
        let paths: Vec<&str> = change.attributes.iter().map(|(path, _)| path.as_str()).collect();
        assert_eq!(paths, ["tags", "version", "spec.inner.rule", "spec.size"]);
    }
}
