//! Pods run and are ready.

use serde_json::{Value, json};

use super::{Control, Id, Result, address, condition, items, now};

pub(super) async fn run(control: &Control<'_>, id: &Id, pod: &Value) -> Result<()> {
    let gated = !items(&pod["spec"]["schedulingGates"]).is_empty();
    if gated || pod["status"]["phase"] != "Pending" {
        return Ok(());
    }
    control.set_status(id, status(id, pod)).await
}

fn status(id: &Id, pod: &Value) -> Value {
    // Nothing tells how long a container would run. Helm waits for a hook to end, and all other clients
    // wait for a pod to be running.
    let ends = pod["metadata"]["annotations"]["helm.sh/hook"].is_string()
        && pod["spec"]["restartPolicy"] != "Always";
    let mut conditions = ["Initialized", "Ready", "ContainersReady", "PodScheduled"].map(condition);
    for ready in conditions[1..3].iter_mut().filter(|_| ends) {
        ready["status"] = "False".into();
        ready["reason"] = "PodCompleted".into();
    }
    let each = |field: &str, ended: fn(&Value) -> bool| -> Value {
        items(&pod["spec"][field])
            .iter()
            .map(|container| container_status(container, ends || ended(container)))
            .collect()
    };
    let ip = address(&id.key());
    json!({
        "phase": if ends { "Succeeded" } else { "Running" },
        "conditions": conditions,
        "startTime": now(),
        "podIP": ip,
        "podIPs": [{"ip": ip}],
        "initContainerStatuses": each("initContainers", |container| container["restartPolicy"] != "Always"),
        "containerStatuses": each("containers", |_| false),
    })
}

fn container_status(container: &Value, ended: bool) -> Value {
    let state = if ended {
        json!({"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": now(), "finishedAt": now()}})
    } else {
        json!({"running": {"startedAt": now()}})
    };
    json!({
        "name": container["name"], "image": container["image"], "imageID": "",
        "ready": !ended, "started": !ended, "restartCount": 0, "state": state,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_helm_hook_runs_to_its_end() {
        let phase = |annotations: Value| {
            let pod = json!({"metadata": {"annotations": annotations}, "spec": {"restartPolicy": "Never"}});
            status(&Id::core("pods", Some("a"), "b"), &pod)["phase"].clone()
        };
        assert_eq!(phase(json!({})), "Running");
        assert_eq!(phase(json!({"helm.sh/hook": "pre-install"})), "Succeeded");
    }
}
