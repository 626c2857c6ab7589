//! The cloud's nodes register, Ready, and leave when it takes them away.

use serde_json::{Value, json};

use super::{Control, Id, Result, address, explained};

pub(super) async fn register(control: &mut Control<'_>, names: &[String]) -> Result<()> {
    let before = control.ledger.nodes.clone();
    for name in before.iter().filter(|name| !names.contains(name)) {
        control.delete(&Id::core("nodes", None, name)).await?;
    }
    for name in names.iter().filter(|name| !before.contains(name)) {
        control.create(&Id::core("nodes", None, name), node(name, &control.api.version)).await?;
    }
    control.ledger.nodes = names.to_vec();
    control.revisit_all("daemonsets.apps");
    Ok(())
}

fn node(name: &str, version: &str) -> Value {
    let capacity = json!({"cpu": "4", "memory": "16Gi", "ephemeral-storage": "100Gi", "pods": "110"});
    // A label's value is shorter than a name may be.
    let hostname = name[..name.floor_char_boundary(63)].trim_end_matches(['-', '.']);
    json!({
        "metadata": {"labels": {
            "kubernetes.io/arch": "amd64", "kubernetes.io/hostname": hostname, "kubernetes.io/os": "linux",
        }},
        "status": {
            "capacity": capacity,
            "allocatable": capacity,
            "conditions": [explained("Ready", "KubeletReady", "kubelet is posting ready status")],
            "addresses": [{"type": "InternalIP", "address": address(name)}, {"type": "Hostname", "address": name}],
            "nodeInfo": {
                "architecture": "amd64", "operatingSystem": "linux",
                "kubeletVersion": format!("v{}", version.trim_start_matches('v')),
            },
        },
    })
}
