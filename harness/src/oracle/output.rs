//! Reads what the CLI printed. Text is the one form that every CLI since Terraform 0.13 has.

use std::sync::LazyLock;

use regex::Regex;

/// An error in a step's output.
struct Printed<'a> {
    /// As one line, without its indentation or wrapping.
    text: String,
    /// What it is about, where the CLI says so.
    address: Option<&'a str>,
    /// Such as `main.tf line 3`.
    place: Option<&'a str>,
}

fn printed(output: &str) -> Vec<Printed<'_>> {
    let mut errors: Vec<Printed> = Vec::new();
    let mut in_error = false;
    for written in output.lines() {
        let line = written.trim_start_matches(['│', '╷', '╵']).trim();
        // A plan indents the lines of a value at least this far.
        let is_in_value = written.starts_with("      ");
        if let Some(summary) = line.strip_prefix("Error: ").filter(|_| !is_in_value) {
            errors.push(Printed { text: format!("{summary}:"), address: None, place: None });
            in_error = true;
        } else if ["Warning: ", "Stack trace from ", "panic: ", "SIGQUIT: "]
            .iter()
            .any(|start| line.starts_with(start))
        {
            in_error = false;
        } else if let Some(error) = errors.last_mut().filter(|_| in_error && !line.is_empty()) {
            if !is_excerpt(line) {
                error.text.push(' ');
                error.text.push_str(line);
            } else if let Some(named) = line.strip_prefix("with ") {
                error.address = named.strip_suffix(',');
            } else if let Some(place) = line.strip_prefix("on ") {
                error.place = error.place.or(place.split([',', ':']).next());
            }
        }
    }
    for error in &mut errors {
        error.text.truncate(error.text.trim_end_matches(':').len());
    }
    errors
}

/// The errors in a step's output, each as one line.
pub(crate) fn errors(output: &str) -> Vec<String> {
    printed(output).into_iter().map(|error| error.text).collect()
}

/// Each error after the address that it is about, where the CLI names one.
pub(super) fn errors_by_address(output: &str) -> Vec<(Option<&str>, String)> {
    printed(output).into_iter().map(|error| (error.address, error.text)).collect()
}

/// The file and the line of each of these errors, such as `main.tf line 3`, where the CLI names them.
pub(crate) fn places<'a>(output: &'a str, errors: &[String]) -> Vec<Option<&'a str>> {
    let mut rest = printed(output).into_iter();
    errors.iter().map(|error| rest.find(|it| it.text == *error)?.place).collect()
}

/// The type of the resources that the errors are about, if they are all of one.
pub(super) fn only_failing_type(output: &str) -> Option<String> {
    let mut types = printed(output).into_iter().filter_map(|error| Some(split_address(error.address?).0));
    let first = types.next()?;
    types.all(|other| other == first).then_some(first)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_unwrapped_and_loses_its_excerpt() {
        let output = "\nError: creating it: no\n\n  with a_b.c,\n  on main.tf line 3, in resource \"a_b\" \"c\":\n   \
                      3: resource \"a_b\" \"c\" {\n\nIt was\nrefused.\n\nWarning: old\n\nVery.\n\nError: second\n";
        assert_eq!(errors(output), ["creating it: no: It was refused.", "second"]);
        assert_eq!(places(output, &errors(output)), [Some("main.tf line 3"), None]);
    }

    #[test]
    fn a_line_of_a_planned_value_is_no_error() {
        assert_eq!(errors("      + page = <<-EOT\n            Error: not found\n        EOT\n"), [""; 0]);
    }

    #[test]
    fn an_address_gives_its_type_whatever_its_keys_hold() {
        let split = split_address(r#"module.m["a.b]"].module.n.aws_x.c[0].rule[1].name"#);
        assert_eq!(split, ("aws_x".into(), "rule.name".into()));
    }
}
