//! Load balancers for Services and Ingresses.

use serde_json::{Value, json};

use super::{Control, Id, Result, address, items};

pub(super) async fn assign(control: &Control<'_>, id: &Id, object: &Value) -> Result<()> {
    let wanted = id.resource == "ingresses" || object["spec"]["type"] == "LoadBalancer";
    let ingress = match (wanted, items(&object["status"]["loadBalancer"]["ingress"])) {
        (true, []) => {
            let ip =
                object["spec"]["loadBalancerIP"].as_str().filter(|ip| ip.parse::<std::net::IpAddr>().is_ok());
            json!([{"ip": ip.map_or_else(|| address(&id.key()), String::from)}])
        }
        (false, [_, ..]) => Value::Null,
        _ => return Ok(()),
    };
    control.set_status(id, json!({"loadBalancer": {"ingress": ingress}})).await
}
