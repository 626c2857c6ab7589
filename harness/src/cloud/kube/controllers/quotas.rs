//! Resource quotas come into force. Nothing counts against them.

use serde_json::{Map, Value, json};

use super::{Control, Id, Result};

pub(super) async fn enforce(control: &Control<'_>, id: &Id, quota: &Value) -> Result<()> {
    let hard = &quota["spec"]["hard"];
    let names = hard.as_object().into_iter().flat_map(Map::keys);
    let used: Map<String, Value> = names.map(|name| (name.clone(), "0".into())).collect();
    // A merge would keep the limits that the spec no longer has.
    let mut quota = quota.clone();
    quota["status"] = json!({"hard": hard, "used": used});
    control.request("PUT", &format!("{}/status", id.path()), &quota).await.map(drop)
}
