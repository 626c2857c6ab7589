//! What to do about a failure that comes from how the sandbox differs from the user's own machine.

use std::sync::LazyLock;

use regex::Regex;

use super::verdict::StepVerdict;
use super::{misdirected, output};
use crate::scenario::{KUBECONFIG_VARIABLE, Scenario};
use crate::trace::StepTrace;

const PROTECTED: &str = "(?i)deletion.?protection( is|=false)|lifecycle.prevent_destroy";

const NO_CONNECTION: &str = "no client config|no configuration has been provided";

/// A pattern over a step's errors and gaps, and its remedy.
const HINTS: [(&str, &str); 13] = [
    (
        "No value for required variable",
        "set it with --var NAME=VALUE or --var-file FILE; {cluster.host}, {cluster.ca_certificate}, {cluster.client_certificate}, \
         {cluster.client_key} and {cluster.token} stand for those of a mock cluster",
    ),
    (
        r#"no file exists at "?(\./)*(\.\./|/|~)"#,
        "above its folder the run has only the paths that are written out and lie in its git repository; link the file into \
         the folder, and name it from there",
    ),
    (NO_CONNECTION, NO_KUBECONFIG),
    (
        PROTECTED,
        "the configuration forbids this; lift that, or leave the step out of scenario.hcl, which `provoke init` writes",
    ),
    (
        "Unable to read remote state",
        "that state is not in reach; write a folder with the outputs, and in a scenario.hcl of `format = 2` give the first step \
         `outside { config = \"FOLDER\" }`",
    ),
    ("(?i)AWS account ID not allowed", "the mock has one account; add 123456789012 to `allowed_account_ids`"),
    (
        r"reading EKS Cluster \(.*\): couldn't find resource|No cluster found for name",
        "the mock starts empty; in `format = 2` look the cluster up with a data source, or make it in a folder that the first step \
         names in `outside { config = \"FOLDER\" }`",
    ),
    (r"GET \S*/index\.yaml on |not a valid chart repository", LOCAL_CHART),
    (r"(HEAD|GET) /v2/\S*(/manifests/\S+|/tags/list) on |GET \S+\.tgz on ", LOCAL_CHART),
    (
        r#""(aws-auth|gp2|coredns|aws-node|kube-proxy|kube-dns)" (does not exist|not found)"#,
        "only EKS and GKE clusters in `format = 2` have what their cloud installs, and `aws-auth` comes with the first node \
         group; otherwise create the object in an earlier step",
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
        "the workspace is \"default\"; in a scenario.hcl of `format = 2`, write `env = { TF_WORKSPACE = \"NAME\" }`",
    ),
];

const LOCAL_CHART: &str = "the chart was not fetched; `helm pull --untar` it into the folder, and name it by its path, with no `repository`";

const NO_KUBECONFIG: &str =
    "if the configuration counts on your kubeconfig, write these lines in scenario.hcl:
format = 2
env    = { KUBE_CONFIG_PATH = \"~/.kube/config\" }
cluster {}";

fn row_for(text: &str) -> Option<(&'static str, &'static str)> {
    static PATTERNS: LazyLock<[Regex; HINTS.len()]> =
        LazyLock::new(|| HINTS.map(|(pattern, _)| Regex::new(pattern).expect("a valid regex")));
    PATTERNS.iter().position(|pattern| pattern.is_match(text)).map(|at| HINTS[at])
}

/// Whether an error says that the configuration protects a resource from being destroyed.
fn is_protection(error: &str) -> bool {
    row_for(error).is_some_and(|(pattern, _)| pattern == PROTECTED)
}

/// Whether a step has failed for no other reason than that.
pub(crate) fn is_forbidden(trace: &StepTrace) -> bool {
    let errors = output::errors(&trace.output);
    !errors.is_empty() && errors.iter().all(|error| is_protection(error))
}

/// A block to start from, for a gap such as `GET /v1/zones on example.com`.
fn stub(gap: &str) -> Option<String> {
    let (what, host) = gap.split_once(" on ").filter(|(_, host)| !host.contains(' '))?;
    let attribute = if what.contains(' ') { "request" } else { "operation" };
    Some(format!(
        "answer it in scenario.hcl, with the reply that the provider needs as the body:\nstub {{\n  host = {host:?}\n  {attribute} = {what:?}\n  body = {{}}\n}}"
    ))
}

/// The remedies for a step that has gone wrong, each once.
pub(crate) fn hints(scenario: &Scenario, verdict: &StepVerdict) -> Vec<String> {
    let mut hints: Vec<&str> =
        verdict.errors.iter().chain(&verdict.gaps).filter_map(|it| Some(row_for(it)?.1)).collect();
    if verdict.findings.iter().any(misdirected::is_at_localhost) {
        hints.push(NO_KUBECONFIG);
    }
    if scenario.cluster.is_some()
        && scenario.steps.iter().all(|step| step.env.contains_key(KUBECONFIG_VARIABLE))
    {
        hints.retain(|hint| *hint != NO_KUBECONFIG);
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
            (r#"The ConfigMap "aws-auth" does not exist"#, "their cloud installs"),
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
