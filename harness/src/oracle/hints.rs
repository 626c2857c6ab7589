//! What to do about a failure that comes from how the sandbox differs from the user's own machine.

use std::sync::LazyLock;

use regex::Regex;

use super::misdirected;
use super::verdict::StepVerdict;
use crate::scenario::Scenario;

const PROTECTED: &str = "(?i)deletion.?protection is|lifecycle.prevent_destroy";

/// A pattern over a step's errors and gaps, and its remedy.
const HINTS: [(&str, &str); 11] = [
    (
        "No value for required variable",
        "set it in a terraform.tfvars, or in each step's `variables` or `var_files`; `provoke init` writes the steps",
    ),
    (
        r#"no file exists at "?(\./)*(\.\./|/|~)"#,
        "the run sees only its folder and its local modules; link the file into the folder, and name it from there",
    ),
    (
        PROTECTED,
        "the configuration forbids this; lift that, or leave the step out of scenario.hcl, which `provoke init` writes",
    ),
    (
        "Unable to read remote state",
        "no remote state is in reach; put the outputs in a variable, or in a state file for `backend = \"local\"`",
    ),
    ("AWS account ID not allowed", "the mock has one account; add it to `allowed_account_ids`"),
    (
        r"reading EKS Cluster \(.*\): couldn't find resource|No cluster found for name",
        "the mock starts empty; create the cluster in an earlier step, whose `config` may be another folder",
    ),
    (
        r"GET \S*/index\.yaml on |not a valid chart repository",
        "no chart repository is in reach; `helm pull --untar` the chart into the folder, and name it by its path",
    ),
    (
        r#""(aws-auth|gp2|coredns|aws-node|kube-proxy|kube-dns)" (does not exist|not found)"#,
        "a mock cluster has none of the objects that its cloud installs; create this one in an earlier step",
    ),
    (
        r#"context ".*" does not exist"#,
        "write the context's name whole, and give each `expect \"error\"` a `matches`",
    ),
    (
        "failed to get shared config profile",
        "write the profile's name whole, and give each `expect \"error\"` a `matches`",
    ),
    (
        r"Invalid index.*terraform\.workspace",
        "the workspace is \"default\"; give each step `env = { TF_WORKSPACE = \"NAME\" }`",
    ),
];

const NO_KUBECONFIG: &str =
    "the sandbox has no ~/.kube/config; if the configuration reads one, add `cluster {}` to scenario.hcl";

fn row_for(text: &str) -> Option<(&'static str, &'static str)> {
    static PATTERNS: LazyLock<[Regex; HINTS.len()]> =
        LazyLock::new(|| HINTS.map(|(pattern, _)| Regex::new(pattern).expect("a valid regex")));
    PATTERNS.iter().position(|pattern| pattern.is_match(text)).map(|at| HINTS[at])
}

/// Whether an error says that the configuration protects a resource from being destroyed.
pub(crate) fn is_protection(error: &str) -> bool {
    row_for(error).is_some_and(|(pattern, _)| pattern == PROTECTED)
}

/// A block to start from, for a gap such as `GET /v1/zones on example.com`.
fn stub(gap: &str) -> Option<String> {
    let (what, host) = gap.split_once(" on ").filter(|(_, host)| !host.contains(' '))?;
    let attribute = if what.contains(' ') { "request" } else { "operation" };
    Some(format!(
        "answer it in scenario.hcl with:\nstub {{\n  host = {host:?}\n  {attribute} = {what:?}\n  body = {{}}\n}}"
    ))
}

/// The remedies for a step that has gone wrong, each once.
pub(crate) fn hints(scenario: &Scenario, verdict: &StepVerdict) -> Vec<String> {
    let mut hints: Vec<&str> =
        verdict.errors.iter().chain(&verdict.gaps).filter_map(|it| Some(row_for(it)?.1)).collect();
    if verdict.findings.iter().any(misdirected::is_at_localhost) && scenario.cluster.is_none() {
        hints.push(NO_KUBECONFIG);
    }
    hints.sort();
    hints.dedup();
    let stub = verdict
        .gaps
        .first()
        .filter(|_| hints.is_empty() && !verdict.errors.is_empty())
        .and_then(|it| stub(it));
    hints.into_iter().map(String::from).chain(stub).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn for_error(error: &str, gap: Option<&str>) -> Vec<String> {
        let gaps = gap.into_iter().map(String::from).collect();
        hints(
            &Scenario::default(),
            &StepVerdict { errors: vec![error.into()], gaps, ..StepVerdict::default() },
        )
    }

    #[test]
    fn errors_that_the_sandbox_causes_get_their_remedy_and_others_none() {
        for (error, remedy) in [
            (
                r#"Invalid value for "path" parameter: no file exists at "../common.yaml"; this"#,
                "link the file",
            ),
            ("Cannot destroy cluster because deletion_protection is set to true.", "leave the step out"),
            ("reading EKS Cluster (acme-prod): couldn't find resource", "starts empty"),
            (r#"The ConfigMap "aws-auth" does not exist"#, "its cloud installs"),
        ] {
            assert!(matches!(&for_error(error, None)[..], [hint] if hint.contains(remedy)), "{error}");
        }
        assert!(
            is_protection("Resource a.b has lifecycle.prevent_destroy set")
                && !is_protection("deleting: 500")
        );
        assert_eq!(for_error(r#"no file exists at "typo.yaml""#, None), [""; 0]);
    }

    #[test]
    fn the_stub_that_is_offered_for_a_gap_loads() {
        for gap in
            ["GET /compute/v1/projects/a/zones on compute.googleapis.com", "iam.GetRole on iam.amazonaws.com"]
        {
            let (dir, hint) = (tempfile::tempdir().unwrap(), for_error("400", Some(gap)).remove(0));
            let block = hint.split_once('\n').unwrap().1;
            std::fs::write(dir.path().join("scenario.hcl"), format!("title = \"t\"\n{block}\n")).unwrap();
            std::fs::write(dir.path().join("main.tf"), "").unwrap();
            assert_eq!(Scenario::load(dir.path()).unwrap().stubs.len(), 1);
        }
    }
}
