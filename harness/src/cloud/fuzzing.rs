//! What the libFuzzer targets for descriptions and codecs do.

use std::sync::{Arc, LazyLock};

use serde_json::json;

use super::derived::correction::Corrections;
use super::derived::{Derived, DerivedCloud};
use super::model::route::Part;
use super::model::{Service, botocore, discovery, ionos_sdk, learnt, linode_cli, openapi};
use crate::base::http::Request;

const PROTOCOLS: [&str; 5] = ["json", "rest-json", "rest-xml", "query", "ec2"];

fn call_each_operation(service: Service) {
    let (derived, mut cloud) = (Derived::new(service, Arc::default()), DerivedCloud::default());
    for operation in derived.service.operations.iter().take(16) {
        let segment = |part: &Part| match part {
            Part::Fixed(fixed) => format!("/{fixed}"),
            Part::Variable { suffix, .. } => format!("/a{suffix}"),
        };
        let path = String::from_iter(operation.route.parts.iter().map(segment));
        let body = derived.service.request(operation).map(|it| it.example(1).to_string()).unwrap_or_default();
        let request = Request::new(&operation.route.method, &format!("https://api.test{path}"), body);
        if let Some(called) = derived.at_path(&request, &request.path) {
            cloud.serve(&called, &request, true);
        }
    }
}

/// Gives the bytes to every loader. What a user can write is also served. A vendor's files have a fixed checksum.
pub(crate) fn description(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes).into_owned();
    if let Ok(service) = openapi::load(&text) {
        call_each_operation(service);
    }
    for (operation, known) in learnt::parse(&text).unwrap_or_default() {
        call_each_operation(learnt::load(&operation, known));
    }
    let _ = Corrections::parse(&text);
    let _ = botocore::load("a", &text, Some(&text));
    let _ = discovery::load(&text);
    let _ = linode_cli::load(bytes);
    let sources = [text];
    ionos_sdk::load("a", "", &sources, &sources);
}

/// A service whose one kind of object has a field of each type, and one in each place.
fn service(protocol: &str) -> Arc<Derived> {
    let of = |shape: &str| json!({"shape": shape});
    let members = json!({
        "Name": {"shape": "Text", "location": "uri"},
        "Page": {"shape": "Count", "location": "querystring"},
        "Since": {"shape": "Time", "location": "header"},
        "Labels": {"shape": "Map", "location": "headers", "locationName": "x-label-"},
        "Flat": {"shape": "List", "flattened": true},
        "Text": of("Text"), "Count": of("Count"), "Share": of("Share"), "On": of("On"), "Time": of("Time"),
        "Bytes": of("Bytes"), "List": of("List"), "Map": of("Map"), "Box": of("Box"),
    });
    let shapes = json!({
        "Text": {"type": "string"}, "Count": {"type": "long"}, "Share": {"type": "double"}, "On": {"type": "boolean"},
        "Time": {"type": "timestamp"}, "Bytes": {"type": "blob"}, "List": {"type": "list", "member": of("Box")},
        "Map": {"type": "map", "key": of("Text"), "value": of("Text")}, "Box": {"type": "structure", "members": members},
    });
    let operation = |method| json!({"http": {"method": method, "requestUri": "/{Name}"}, "input": of("Box"), "output": of("Box")});
    let operations = json!({"CreateBox": operation("PUT"), "GetBox": operation("GET")});
    let model = json!({"metadata": {"protocol": protocol}, "operations": operations, "shapes": shapes});
    Derived::new(botocore::load("a", &model.to_string(), None).expect("it loads"), Arc::default())
}

/// The first byte picks a protocol. Then come a query, a line's end, and a body, which is written and read back.
pub(crate) fn codecs(bytes: &[u8]) {
    static SERVICES: LazyLock<[Arc<Derived>; 5]> = LazyLock::new(|| PROTOCOLS.map(service));
    let [choice, rest @ ..] = bytes else { return };
    let (query, body) = rest.split_at(rest.iter().position(|it| *it == b'\n').map_or(0, |at| at + 1));
    let query = String::from_utf8_lossy(query);
    let choice = usize::from(*choice) % (PROTOCOLS.len() + 1);
    let (derived, mut cloud) = (&SERVICES[choice % PROTOCOLS.len()], DerivedCloud::default());
    for method in ["PUT", "GET"] {
        let url = format!("https://api.test/a?{}", query.trim());
        let mut request = Request::new(method, &url, body.to_vec());
        request.headers.push(("since".into(), query.trim().into()));
        if choice == PROTOCOLS.len() {
            request.headers.push(("smithy-protocol".into(), "rpc-v2-cbor".into()));
        }
        let called = derived.at_path(&request, "/a").expect("it has that route");
        cloud.serve(&called, &request, false);
    }
}
