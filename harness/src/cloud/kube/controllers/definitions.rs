//! Custom resource definitions. The API server establishes and retires them itself, in the background,
//! so this waits for it.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{Control, Id, Ledger, Result, has_condition, items, text};
use crate::base::http::Request;

pub(super) const RESOURCE: &str = "customresourcedefinitions.apiextensions.k8s.io";
const CLEANUP: &str = "customresourcecleanup.apiextensions.k8s.io";
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,\
                          application/json";

/// After this long the client is left to see the definition as it is.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) async fn establish(control: &Control<'_>, id: &Id) -> Result<()> {
    let decided = |crd: &Value| {
        has_condition(crd, "Established", "True") || has_condition(crd, "NamesAccepted", "False")
    };
    until(|| async { Ok(control.get(id).await?.is_none_or(|crd| decided(&crd))) }).await?;
    let Some(mut crd) = control.get(id).await?.filter(|crd| has_condition(crd, "Established", "True")) else {
        return Ok(());
    };
    // For five seconds after this condition's time, the server holds each create for two real seconds.
    for condition in crd["status"]["conditions"].as_array_mut().into_iter().flatten() {
        condition["lastTransitionTime"] = "2020-01-01T00:00:00Z".into();
    }
    control.set_status(id, json!({"conditions": crd["status"]["conditions"]})).await?;
    discoverable(control, &crd).await
}

pub(super) async fn retire(control: &mut Control<'_>, id: &Id, crd: &Value) -> Result<()> {
    let cleaning =
        |crd: &Value| items(&crd["metadata"]["finalizers"]).iter().any(|finalizer| finalizer == CLEANUP);
    // An instance that a finalizer holds keeps the definition too.
    let blocked =
        control.ledger.entries().any(|entry| entry.deleting && entry.id.group_resource() == id.name);
    if cleaning(crd)
        && !blocked
        && until(|| async { Ok(!control.get(id).await?.is_some_and(|crd| cleaning(&crd))) }).await?
    {
        control.revisit(id.clone());
    }
    Ok(())
}

/// Waits until the definitions that a restore has brought back are served.
pub(super) async fn catch_up(control: &Control<'_>, before: &Ledger) -> Result<()> {
    for id in control
        .ledger
        .select(|entry| entry.id.group_resource() == RESOURCE && before.get(&entry.id).is_none())
    {
        if let Some(crd) = control.get(&id).await?.filter(|crd| has_condition(crd, "Established", "True")) {
            discoverable(control, &crd).await?;
        }
    }
    Ok(())
}

async fn discoverable(control: &Control<'_>, crd: &Value) -> Result<()> {
    let (group, plural) = (text(&crd["spec"]["group"]), text(&crd["spec"]["names"]["plural"]));
    for version in items(&crd["spec"]["versions"]).iter().filter(|version| version["served"] == true) {
        let version = text(&version["name"]);
        let own = Request::new("GET", &format!("/apis/{group}/{version}"), "");
        let (plain, mut aggregated) = (Request::new("GET", "/apis", ""), Request::new("GET", "/apis", ""));
        aggregated.headers.push(("accept".into(), AGGREGATED.into()));
        for request in [own, plain, aggregated] {
            until(|| async {
                let document =
                    serde_json::from_slice(&control.api.send(&request).await?.body).unwrap_or_default();
                Ok(lists(&document, group, version, plural))
            })
            .await?;
        }
    }
    Ok(())
}

/// Whether a discovery document, in any of its three forms, shows as much of the resource as it can.
fn lists(document: &Value, group: &str, version: &str, plural: &str) -> bool {
    fn find<'a>(list: &'a Value, pointer: &str, wanted: &str) -> Option<&'a Value> {
        items(list).iter().find(|item| item.pointer(pointer).is_some_and(|found| found == wanted))
    }
    let found = match text(&document["kind"]) {
        "APIResourceList" => find(&document["resources"], "/name", plural),
        "APIGroupList" => find(&document["groups"], "/name", group)
            .and_then(|group| find(&group["versions"], "/version", version)),
        _ => find(&document["items"], "/metadata/name", group)
            .and_then(|group| find(&group["versions"], "/version", version))
            .and_then(|version| find(&version["resources"], "/resource", plural)),
    };
    found.is_some()
}

/// Says whether `check` came true in time.
async fn until<F: Future<Output = Result<bool>>>(check: impl Fn() -> F) -> Result<bool> {
    let deadline = Instant::now() + PATIENCE;
    while !check().await? {
        if Instant::now() > deadline {
            return Ok(false);
        }
        sleep(Duration::from_millis(5)).await;
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_is_found_in_each_form_of_discovery() {
        let versions = json!([{"version": "v1", "resources": [{"resource": "widgets"}]}]);
        for document in [
            json!({"kind": "APIResourceList", "resources": [{"name": "widgets"}]}),
            json!({"kind": "APIGroupList", "groups": [{"name": "a.example", "versions": versions}]}),
            json!({"kind": "APIGroupDiscoveryList", "items": [{"metadata": {"name": "a.example"}, "versions": versions}]}),
        ] {
            assert!(lists(&document, "a.example", "v1", "widgets"), "{document}");
            assert!(!lists(&document, "a.example", "v2", "gadgets"), "{document}");
        }
    }
}
