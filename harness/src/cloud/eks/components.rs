//! The settings of the API server, the scheduler and the controller manager.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde_json::{Value, json};

use super::protocol::{invalid, items};
use crate::base::http::Reply;

const MIN_PORT: &str = "/kubeApiServerConfig/serviceNodePortRange/minPort";
const MAX_PORT: &str = "/kubeApiServerConfig/serviceNodePortRange/maxPort";
const SCORING: &str = "/kubeSchedulerConfig/nodeResourcesFit/scoringStrategy";

const NUMBERS: [(&str, RangeInclusive<u64>); 3] = [
    (MIN_PORT, 10260..=32767),
    (MAX_PORT, 10260..=32767),
    ("/kubeControllerManagerConfig/podGcControllerConfig/terminatedPodGcThreshold", 10000..=12500),
];

const DURATIONS: [(&str, RangeInclusive<Duration>); 2] = [
    ("/kubeApiServerConfig/eventTtl", Duration::from_secs(10 * 60)..=Duration::from_secs(60 * 60)),
    (
        "/kubeControllerManagerConfig/horizontalPodAutoscalerControllerConfig/horizontalPodAutoscalerSyncPeriod",
        Duration::from_secs(10)..=Duration::from_secs(15),
    ),
];

/// A cluster reports all three components, whether or not its client has set anything.
pub(super) fn defaults() -> Value {
    json!({
        "kubeApiServerConfig": {"eventTtl": "60m", "serviceNodePortRange": {"minPort": 30000, "maxPort": 32767}},
        "kubeSchedulerConfig": {"nodeResourcesFit": {"scoringStrategy": {"type": "LeastAllocated"}}},
        "kubeControllerManagerConfig": {
            "podGcControllerConfig": {"terminatedPodGcThreshold": 12500},
            "horizontalPodAutoscalerControllerConfig": {"horizontalPodAutoscalerSyncPeriod": "15s"},
        },
    })
}

/// Refuses a cluster, as it would be after a request, if one of its settings is outside what EKS supports.
pub(super) fn check(cluster: &Value) -> Result<(), Reply> {
    let setting = |pointer: &str| cluster.pointer(pointer).unwrap_or(&Value::Null);
    let unsupported = |pointer: &str| {
        let name = pointer[1..].replace('/', ".");
        Err(invalid(&format!("{} is not a supported value of {name}.", setting(pointer))))
    };
    for (pointer, range) in NUMBERS {
        if !setting(pointer).as_u64().is_some_and(|number| range.contains(&number)) {
            return unsupported(pointer);
        }
    }
    for (pointer, range) in DURATIONS {
        let duration = setting(pointer).as_str().and_then(|text| humantime::parse_duration(text).ok());
        if !duration.is_some_and(|duration| range.contains(&duration)) {
            return unsupported(pointer);
        }
    }
    if setting(MIN_PORT).as_u64() > setting(MAX_PORT).as_u64() {
        return unsupported(MIN_PORT);
    }
    let scoring = setting(SCORING);
    let has_weight = |resource: &Value| matches!(resource["weight"].as_u64(), Some(1..=100));
    let has_type = matches!(scoring["type"].as_str(), Some("LeastAllocated" | "MostAllocated"));
    if !has_type || !items(&scoring["resources"]).iter().all(has_weight) {
        return unsupported(SCORING);
    }
    Ok(())
}
