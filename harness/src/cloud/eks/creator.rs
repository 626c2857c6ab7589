//! The access entry that makes a cluster's creator its administrator.

use serde_json::{Value, json};

use super::access::{self, ASSOCIATION, ENTRY};
use super::kind::dated;
use super::protocol::{ACCOUNT, CALLER, arn};
use crate::cloud::records::Records;
use crate::cloud::route::Call;

const POLICY: &str = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy";

/// A record at this key says that the creator has yet to get an entry.
fn waiting_key(cluster_key: &str) -> String {
    format!("{cluster_key}/creator-is-waiting")
}

/// Notes that the creator of a new cluster is to get an entry, unless the request declines it.
pub(super) fn remember(records: &mut Records, cluster_key: &str, sent: &Value) {
    if sent["accessConfig"]["bootstrapClusterCreatorAdminPermissions"] != false {
        records.insert(&waiting_key(cluster_key), Value::Null);
    }
}

/// Makes the entry, if `sent` is the first request that gives the cluster access entries.
pub(super) fn admit(records: &mut Records, call: &Call, cluster_key: &str, sent: &Value) {
    let mode = sent["accessConfig"]["authenticationMode"].as_str();
    if !matches!(mode, Some("API" | "API_AND_CONFIG_MAP")) || records.get(&waiting_key(cluster_key)).is_none()
    {
        return;
    }
    records.remove(&waiting_key(cluster_key));
    let cluster = cluster_key.rsplit('/').next().unwrap_or_default();
    let id = records.next_id(&waiting_key(cluster_key)).uuid();
    let principal = format!("arn:aws:iam::{ACCOUNT}:user/{CALLER}");
    let entry = dated(json!({
        "clusterName": cluster,
        "principalArn": principal,
        "kubernetesGroups": [],
        "accessEntryArn": arn(call, &format!("access-entry/{cluster}/user/{ACCOUNT}/{CALLER}/{id}")),
        "tags": {},
        "username": principal,
        "type": "STANDARD",
    }));
    let entry_key = ENTRY.create_unclaimed(records, cluster_key, entry);
    ASSOCIATION.create_unclaimed(
        records,
        &entry_key,
        access::association(POLICY, &json!({"type": "cluster"})),
    );
}
