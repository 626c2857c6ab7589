//! Jobs succeed as soon as they may run.

use serde_json::{Value, json};

use super::{Control, Id, Result, explained, has_condition, now};

/// From this minor version on, a Job meets its success criteria before it completes.
const SUCCESS_CRITERIA: u32 = 31;

pub(super) async fn complete(control: &Control<'_>, id: &Id, job: &Value) -> Result<()> {
    if has_condition(job, "Complete", "True") || has_condition(job, "Failed", "True") {
        return Ok(());
    }
    control.set_status(id, status(&job["spec"], control.api.minor)).await
}

fn status(spec: &Value, minor: u32) -> Value {
    if spec["suspend"] == true {
        return json!({"conditions": [explained("Suspended", "JobSuspended", "Job suspended")]});
    }
    let succeeded = spec["completions"].as_u64().or(spec["parallelism"].as_u64()).unwrap_or(1);
    let kinds = (minor >= SUCCESS_CRITERIA).then_some("SuccessCriteriaMet").into_iter().chain(["Complete"]);
    let reached = |kind| explained(kind, "CompletionsReached", "Reached expected number of succeeded pods");
    let (conditions, now) = (kinds.map(reached).collect::<Vec<_>>(), now());
    let mut status =
        json!({"startTime": now, "completionTime": now, "succeeded": succeeded, "conditions": conditions});
    if spec["completionMode"] == "Indexed" && succeeded > 0 {
        status["completedIndexes"] =
            if succeeded == 1 { "0".into() } else { format!("0-{}", succeeded - 1) }.into();
    }
    status
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cloud::kube::ledger::items;

    fn kinds(spec: Value, minor: u32) -> Value {
        items(&status(&spec, minor)["conditions"]).iter().map(|condition| condition["type"].clone()).collect()
    }

    #[test]
    fn a_job_has_the_conditions_of_its_version() {
        assert_eq!(kinds(json!({}), 20), json!(["Complete"]));
        assert_eq!(kinds(json!({}), 34), json!(["SuccessCriteriaMet", "Complete"]));
        assert_eq!(kinds(json!({"suspend": true}), 34), json!(["Suspended"]));
    }

    #[test]
    fn an_indexed_job_completes_every_index() {
        assert_eq!(
            status(&json!({"completionMode": "Indexed", "completions": 3}), 34)["completedIndexes"],
            "0-2"
        );
    }
}
