//! Tests an HTTP client against provoke's LKE on a wiremock server: healthy, then with faults.
//!
//! ```text
//! cargo run --example wiremock_cloud
//! ```

use std::error::Error;

use serde_json::{Value, json};

const FAULTS: &str = r#"
fault {
  operation = "lke.GetLKECluster"
  times     = 1
  status    = 429
}

fault {
  operation = "lke.GetLKECluster"
  after     = 1
  null      = "$.label"
}
"#;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let server = wiremock::MockServer::start().await;
    let lke = provoke::MockCloud::new("lke")?;
    lke.mount(&server).await;

    // The client under test. wiremock answers on a thread of its own, so a client may block.
    let client = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let clusters = format!("{}/v4/lke/clusters", server.uri());
    let wanted = json!({
        "label": "main",
        "region": "us-east",
        "k8s_version": "1.33",
        "node_pools": [{"type": "g6-standard-2", "count": 1}],
    });
    let created = read(client.post(&clusters).send(wanted.to_string()))?;
    let get = || client.get(format!("{clusters}/{}", created["id"])).call();
    assert_eq!(read(get())?["label"], "main");

    lke.set_faults(FAULTS)?;
    assert!(matches!(get(), Err(ureq::Error::StatusCode(429))));
    assert_eq!(read(get())?["label"], Value::Null);
    assert_eq!(lke.times_fired(), [1, 1]);
    println!("cluster {} was served whole, then refused, then served without its label", created["id"]);
    Ok(())
}

fn read(reply: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Result<Value, Box<dyn Error>> {
    Ok(serde_json::from_slice(&reply?.body_mut().read_to_vec()?)?)
}
