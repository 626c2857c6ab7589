use serde_json::Value::Null;
use serde_json::json;

use super::*;

const SHELF: &str = "/projects/p/shelves/a";

fn library() -> Client {
    let method = |id: &str, method: &str, path: &str, reply: &str| {
        let path = format!("v1/projects/{{projectsId}}/shelves{path}");
        json!({"id": format!("library.shelves.{id}"), "httpMethod": method, "flatPath": path, "response": {"$ref": reply}})
    };
    let text = json!({"type": "string"});
    let description = json!({
        "name": "library",
        "schemas": {
            "Shelf": {"type": "object", "properties": {
                "name": text,
                "label": text,
                "theme": text,
                "state": {"type": "string", "readOnly": true, "enum": ["STATE_UNSPECIFIED", "CREATING", "ACTIVE"]},
            }},
            "Operation": {"type": "object", "properties": {"name": text, "done": {"type": "boolean"}}},
            "Policy": {"type": "object", "properties": {"etag": text}},
        },
        "methods": {
            "create": method("create", "POST", "", "Operation"),
            "get": method("get", "GET", "/{shelvesId}", "Shelf"),
            "patch": method("patch", "PATCH", "/{shelvesId}", "Operation"),
            "getIamPolicy": method("getIamPolicy", "GET", "/{shelvesId}:getIamPolicy", "Policy"),
            "setIamPolicy": method("setIamPolicy", "POST", "/{shelvesId}:setIamPolicy", "Policy"),
            "inline": {"id": "library.inline", "httpMethod": "POST", "path": "v1/x", "response": {"type": "object"}},
        },
    });
    let file = ("google-api-python-client", "library.v1.json", description);
    Client::new("https://library.googleapis.com/v1", Some(file), Sources::default())
}

#[test]
fn a_write_gives_a_finished_operation_and_an_update_changes_only_its_mask() {
    let mut api = library();
    let operation = api.ok("POST /projects/p/shelves?shelfId=a", json!({"label": "l", "theme": "t"}));
    assert_eq!((&operation["done"], &operation["response"]["name"]), (&json!(true), &json!(SHELF[1..])));
    assert_eq!(api.status("POST /projects/p/shelves?shelfId=a", json!({})), 409);
    api.ok(&format!("PATCH {SHELF}?updateMask=label"), json!({"theme": "other"}));
    assert_eq!(
        api.ok(&format!("GET {SHELF}"), Null),
        json!({"theme": "t", "name": SHELF[1..], "state": "ACTIVE"})
    );
}

#[test]
fn each_object_has_a_policy_of_its_own() {
    let (mut api, bindings) = (library(), json!([{"role": "roles/viewer", "members": ["allUsers"]}]));
    api.ok(&format!("POST {SHELF}:setIamPolicy"), json!({"policy": {"bindings": bindings}}));
    assert_eq!(api.ok(&format!("GET {SHELF}:getIamPolicy"), Null)["bindings"], bindings);
    assert_eq!(api.ok("GET /projects/p/shelves/b:getIamPolicy", Null)["bindings"], Null);
}

#[test]
fn a_service_s_own_account_has_an_address() {
    let ask = |origin, id: &str, verb: &str, path: &str| {
        let name = id.split('.').next().unwrap();
        let method = json!({"id": id, "httpMethod": verb, "path": format!("v1/projects/{{p}}/{path}")});
        let description = json!({"name": name, "methods": {"only": method}});
        let file = format!("{name}.v1.json");
        let mut api =
            Client::new(origin, Some(("google-api-python-client", &file, description)), Sources::default());
        api.presumes = true;
        api.ok(&format!("{verb} /projects/p/{path}"), Null)
    };
    let (id, path) = ("serviceusage.services.generateServiceIdentity", "services/s:generateServiceIdentity");
    let operation = ask("https://serviceusage.googleapis.com/v1", id, "POST", path);
    assert_eq!(operation["response"]["email"], "service-123456789012@gcp-sa-agent.iam.gserviceaccount.com");
    let id = "storage.projects.serviceAccount.get";
    let account = ask("https://storage.googleapis.com/v1", id, "GET", "serviceAccount");
    assert_eq!(account["email_address"], "service-123456789012@gs-project-accounts.iam.gserviceaccount.com");
}
