//! APIs that nothing describes.

use base64::prelude::*;
use serde_json::{Value, json};

use super::Client;
use crate::base::http::Request;
use crate::cloud::catalogue::Sources;
use crate::cloud::derived::by_convention::oauth;
use crate::cloud::model::learnt;
use crate::trace::Instance;

const NONE: Value = Value::Null;
const NETWORK: &str = "/subscriptions/1/resourceGroups/main/providers/Acme.Network/networks";

fn client(operations: Value) -> Client {
    let learnt = learnt::parse(&json!({"format": 1, "operations": operations}).to_string()).unwrap();
    Client {
        guesses: true,
        ..Client::new("https://api.test", None, Sources { learnt, ..Sources::default() })
    }
}

fn arm(method: &str, rest: &str) -> String {
    format!("{method} {NETWORK}{rest}?api-version=1")
}

#[test]
fn with_no_shape_an_object_comes_back_as_it_was_sent_until_it_is_deleted() {
    let mut api = client(json!({}));
    assert_eq!(api.ok("GET /v2/things", NONE), NONE);
    let made = api.ok("POST /v2/things", json!({"thing": {"name": "a", "size": 1}}));
    let id = &made["thing"]["id"];
    assert_eq!(made, json!({"thing": {"name": "a", "size": 1, "id": id}}));
    api.ok(&format!("PATCH /v2/things/{id}"), json!({"thing": {"size": 2, "id": 0}}));
    assert_eq!(api.ok("GET /v2/things/a", NONE), json!({"thing": {"name": "a", "size": 2, "id": id}}));
    assert_eq!(api.ok("GET /v2/things", NONE), json!([{"name": "a", "size": 2, "id": id}]));
    assert_eq!(api.ok("GET /v2/things?page=2", NONE), NONE);
    api.ok(&format!("DELETE /v2/things/{id}"), NONE);
    api.presumes = true;
    assert_eq!(
        [&*id.to_string(), "a", "b"].map(|it| api.status(&format!("GET /v2/things/{it}"), NONE)),
        [404, 404, 200]
    );
}

#[test]
fn an_object_is_found_in_another_collection_of_its_kind_and_by_an_outside_change() {
    let mut api = client(json!({}));
    let made = api.ok("POST /user/repos", json!({"name": "shop"}));
    assert_eq!(api.ok("GET /example/repos/shop", NONE), made);
    assert_eq!(api.status("GET /example/teams/shop", NONE), 404);
    let key = api
        .cloud
        .find(&Instance { attributes: json!({"id": "example/shop"}), ..Instance::default() })
        .unwrap();
    api.cloud.delete(&key);
    assert_eq!(api.status("GET /example/repos/shop", NONE), 404);
}

#[test]
fn a_shape_gives_the_envelope_the_types_and_the_fields_that_were_not_sent() {
    let thing = json!({"thing#1": {"id": "string", "region": {"slug": "string"}, "tier": "word", "size": "integer",
        "created_at": "time", "status": "string", "raw": "any", "next_id": "string"}});
    let mut api = client(json!({
        "POST /things": {"status": 201, "state": "up", "reply": {"success": "bool", "result": "thing#1"}, "types": thing},
        "GET /things": {"refuses": ["created_at"], "reply": {"things": ["thing#1"], "total": "integer"}, "types": thing},
    }));
    let reply = api.send("POST /things", Vec::new(), &json!({"region": "north", "size": "large"}));
    let (made, at) = (super::document(&reply), "2026-01-01T00:00:00Z");
    let id = made["result"]["id"].as_str().unwrap();
    let result = json!({"region": {"slug": "north"}, "id": id, "size": 1, "created_at": at, "status": "up"});
    assert_eq!((reply.status, &made), (201, &json!({"result": result, "success": true})));
    assert!(reply.headers.contains(&("location".into(), format!("https://api.test/things/{id}"))));
    let listed = json!({"region": {"slug": "north"}, "id": id, "size": 1, "status": "active"});
    assert_eq!(api.ok("GET /things", NONE), json!({"things": [listed], "total": 1}));
}

#[test]
fn arm_gives_an_object_its_path_for_an_id_and_holds_its_parts_apart() {
    let mut api = client(json!({}));
    assert_eq!(api.status(&arm("GET", "/Main"), NONE), 404);
    let made = api.ok(
        &arm("PUT", "/Main"),
        json!({"properties": {"subnets": [{"name": "a", "properties": {"size": 1}}]}}),
    );
    assert_eq!([&made["id"], &made["type"]], [&format!("{NETWORK}/Main"), "Acme.Network/networks"]);
    assert_eq!(made["properties"]["provisioningState"], "Succeeded");
    assert_eq!(made["properties"]["subnets"][0]["id"], format!("{NETWORK}/Main/subnets/a"));
    assert_eq!(api.ok(&arm("GET", "/main"), NONE), made);
    assert_eq!(
        api.ok("GET /subscriptions/1/providers/Acme.Network/networks?api-version=1", NONE),
        json!({"value": [made]})
    );
    assert_eq!(api.ok(&arm("GET", "/main/subnets/a"), NONE)["properties"]["size"], 1);
    let deleted = api.send(&arm("DELETE", "/main"), Vec::new(), &NONE);
    assert_eq!((deleted.status, deleted.headers.len(), deleted.body.len()), (200, 0, 0));
    api.presumes = true;
    assert_eq!(
        ["/main", "/main/subnets/a", "/other"].map(|it| api.status(&arm("GET", it), NONE)),
        [404, 404, 200]
    );
}

#[test]
fn arm_makes_up_only_what_the_provider_needs_and_ends_an_accepted_write() {
    let pattern = "/subscriptions/*/resourceGroups/*/providers/Acme.Network/networks/*";
    let reply = json!({"properties": {"sku": {"size": "integer", "tier": "string"}, "note": "string"}});
    let needs = ["properties.sku", "properties.sku.size"];
    let mut api = client(json!({format!("PUT {pattern}"): {"status": 202, "needs": needs, "reply": reply}}));
    let accepted = api.send(&arm("PUT", "/main"), Vec::new(), &json!({}));
    assert_eq!(
        super::document(&accepted)["properties"],
        json!({"provisioningState": "Succeeded", "sku": {"size": 1}})
    );
    let progress = crate::base::http::header(&accepted.headers, "azure-asyncoperation").unwrap();
    assert_eq!(api.ok(&progress.replace("https://api.test", "GET "), NONE), json!({"status": "Succeeded"}));
}

#[test]
fn only_a_request_for_a_grant_gets_a_token_and_that_names_its_tenant() {
    let tenant = "00000000-0000-0000-0000-000000000002";
    let ask = |path: &str, body: &'static str| {
        oauth::reply(&Request::new("POST", &format!("https://a.test{path}"), body))
    };
    let reply =
        ask(&format!("/{tenant}/oauth2/v2.0/token"), "grant_type=client_credentials&client_id=c").unwrap();
    let token = super::document(&reply)["access_token"].take();
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.as_str().unwrap().split('.').nth(1).unwrap()).unwrap();
    let claims: Value = serde_json::from_slice(&claims).unwrap();
    assert_eq!([&claims["tid"], &claims["appid"]], [tenant, "c"]);
    assert_eq!([ask("/user/token", "{}"), ask("/clients", r#"{"grant_type": "a"}"#)], [None, None]);
}

#[test]
fn any_requests_on_any_shapes_get_an_answer() {
    let mut random = fastrand::Rng::with_seed(1);
    let bodies = [
        NONE,
        json!([]),
        json!([1]),
        json!("a"),
        json!({"id": []}),
        json!({"thing": {}}),
        json!({"properties": 1, "identity": "a"}),
        json!({"properties": {"things": [1, {"name": "a"}]}}),
    ];
    let shapes = [
        json!("any"),
        json!("string"),
        json!(["t"]),
        json!({"*": "t"}),
        json!({"data": "any"}),
        json!({"value": ["t"]}),
        json!({"thing": "t"}),
        json!("t"),
    ];
    let segments =
        ["things", "a", "7", "", "providers", "A.B", "subscriptions", "list", "config", "%2F", "é"];
    let (types, mut api) = (json!({"t": {"id": "uuid", "thing": "t", "things": [["t"]]}}), client(json!({})));
    for _ in 0..3000 {
        let path = String::from_iter(
            (0..random.usize(1..5)).map(|_| format!("/{}", random.choice(segments).unwrap())),
        );
        let method = random.choice(["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"]).unwrap();
        let url = format!("{path}{}", random.choice(["", "?api-version=1"]).unwrap());
        let operation = crate::cloud::derived::by_convention::operation(&Request::new(
            method,
            &format!("https://a{url}"),
            "",
        ));
        let seen = json!({"reply": random.choice(&shapes), "types": types, "needs": ["thing.things"]});
        api.catalogue.guessed().learn(&operation, &serde_json::from_value(seen).unwrap());
        api.presumes = random.bool();
        let status = api.status(&format!("{method} {url}"), random.choice(&bodies).unwrap().clone());
        assert!([200, 404].contains(&status), "{method} {url}");
    }
}

#[test]
fn a_type_that_is_its_own_id_is_served_and_a_ping_gets_a_pong() {
    let mut api = client(json!({"POST /things": {"reply": "T", "types": {"T": {"id": "T"}}}}));
    assert!(api.ok("POST /things", json!({}))["id"].is_object());
    assert_eq!(api.send("GET /ping", Vec::new(), &NONE).body, "pong");
    assert_eq!(api.send("GET /ping", vec![("accept".into(), "application/json".into())], &NONE).body, "{}");
}

#[test]
fn an_ignored_write_has_no_effect_on_a_collection_that_is_named_like_a_record_of_progress() {
    let (mut api, request) = (client(json!({})), Request::new("POST", "https://api.test/events", "{}"));
    assert!(api.cloud.ignore(&api.catalogue.guess(&request), &request, false).is_success());
    assert_eq!(api.ok("GET /events", NONE), NONE);
}
