//! The settings that the service now reports unasked, and that older providers take for a diff.
//! They are added to each reply and not to the record, because `client_library` keeps them from old clients.

use serde_json::{Value, json};

use super::message::{at, fill, text};
use super::versions::DEFAULT_IMAGE;

const READONLY_PORT: &str = "insecureKubeletReadonlyPortEnabled";
const FOR_NEW_POOLS: &str = "nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig";

/// Whether the kubelets of a pool that is created now open their read-only port, unless the pool says.
pub(super) fn opens_readonly_port(cluster: &Value) -> bool {
    cluster["nodePoolDefaults"]["nodeConfigDefaults"]["nodeKubeletConfig"][READONLY_PORT] == true
}

pub(super) fn add_to_cluster(view: &mut Value) {
    for path in [FOR_NEW_POOLS, "nodePoolAutoConfig.nodeKubeletConfig"] {
        fill(at(view, path), json!({READONLY_PORT: false}));
    }
    fill(view, json!({"userManagedKeysConfig": {}}));
}

pub(super) fn add_to_pool(view: &mut Value, pool: &Value) {
    let config = at(view, "config");
    let has_fast_disk = config["diskType"] == "pd-ssd"
        || config["ephemeralStorageLocalSsdConfig"]["localSsdCount"].is_number();
    let pulls = if has_fast_disk { 3 } else { 2 };
    let kubelet = json!({READONLY_PORT: pool["_opensReadonlyPort"] == true, "maxParallelImagePulls": pulls});
    fill(at(config, "kubeletConfig"), kubelet);
    let model = if config["spot"] == true || config["preemptible"] == true { "spot" } else { "on-demand" };
    fill(at(config, "resourceLabels"), json!({"goog-gke-node-pool-provisioning-model": model}));
    fill(config, json!({"windowsNodeConfig": {}}));
    if config["imageType"] == DEFAULT_IMAGE {
        let version = text(&pool["version"]).replace('.', "");
        let image = format!("gke-{version}-cos-125-19216-0-0-c-pre");
        fill(config, json!({"nodeImageConfig": {"image": image, "imageProject": "gke-node-images"}}));
    }
}
