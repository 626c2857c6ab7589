use serde_json::Value::Null;
use serde_json::json;

use super::*;

const DESCRIPTION: &str = r##"
openapi: 3.1.0
servers: [{url: "https://api.example.com/v2"}]
paths:
  /boxes:
    get:
      responses:
        "200": {content: {application/json: {schema: {properties: {
          items: {type: array, items: {$ref: "#/components/schemas/Box"}}, next_token: {type: string}}}}}}
    post:
      operationId: createBox
      requestBody: &box {content: {application/json: {schema: {$ref: "#/components/schemas/Box"}}}}
      responses: {"201": *box}
  /boxes/{boxId}:
    get: {responses: {"200": *box}}
    patch: {requestBody: *box, responses: {"200": *box}}
    delete: {responses: {"204": {description: Gone}}}
components:
  schemas:
    Box:
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string}
        note: {type: [string, "null"]}
        size: {type: string, enum: [small, large], default: small}
        status: {type: string, enum: [creating, failed, ready], readOnly: true}
"##;

fn corrected(corrections: &str) -> Client {
    let (openapi, corrections) = (Some(DESCRIPTION.into()), Some(corrections.into()));
    Client::new("https://api.example.com/v2", None, Sources { openapi, corrections, ..Sources::default() })
}

#[test]
fn an_object_has_what_was_sent_and_what_only_the_service_sets_until_it_is_deleted() {
    let mut api = corrected("");
    let made = api.ok("POST /boxes", json!({"name": "a"}));
    assert_eq!(
        made,
        json!({"name": "a", "id": made["id"].as_u64().unwrap(), "size": "small", "status": "ready"})
    );
    let at = |method| format!("{method} /boxes/{}", made["id"]);
    assert_eq!(api.ok(&at("GET"), Null), made);
    let changed = api.ok(&at("PATCH"), json!({"note": "n"}));
    assert_eq!((&changed["name"], &changed["note"]), (&json!("a"), &json!("n")));
    assert_eq!(["DELETE", "GET", "DELETE"].map(|method| api.status(&at(method), Null)), [204, 404, 404]);
}

#[test]
fn a_list_is_filtered_and_paged() {
    let mut api = corrected("");
    for (name, size) in [("a", "small"), ("b", "large"), ("c", "small")] {
        api.ok("POST /boxes", json!({"name": name, "size": size}));
    }
    let first = api.ok("GET /boxes?size=small&limit=1", Null);
    let token = first["next_token"].as_str().unwrap();
    let second = api.ok(&format!("GET /boxes?size=small&limit=1&next_token={token}"), Null);
    let mut names = [&first, &second].map(|page| page["items"][0]["name"].as_str().unwrap());
    names.sort();
    assert_eq!((names, &second["next_token"]), (["a", "c"], &Null));
}

#[test]
fn a_value_that_the_description_does_not_allow_is_refused_with_those_that_it_does() {
    let reply = corrected("").send("POST /boxes", Vec::new(), &json!({"size": "huge"}));
    assert_eq!(reply.status, 400);
    assert_eq!(document(&reply)["message"], "size must be one of [small large], got huge");
}

#[test]
fn a_saved_point_is_left_alone_and_gives_the_same_replies_again() {
    let mut api = corrected("");
    let saved = api.cloud.clone();
    let made = api.ok("POST /boxes", json!({"name": "a"}));
    api.cloud = saved;
    assert_eq!(api.ok("GET /boxes", Null)["items"], json!([]));
    assert_eq!(api.ok("POST /boxes", json!({"name": "a"})), made);
}

#[test]
fn only_what_was_never_there_is_presumed() {
    let mut api = corrected("");
    assert_eq!(api.status("GET /boxes/7", Null), 404);
    api.presumes = true;
    assert_eq!(api.ok("GET /boxes/7", Null)["id"], 7);
    api.ok("DELETE /boxes/7", Null);
    assert_eq!(["GET /boxes/7", "GET /boxes/missing"].map(|line| api.status(line, Null)), [404, 404]);
}

#[test]
fn a_later_correction_wins_and_a_template_takes_the_requests_fields() {
    let mut api = corrected(
        r#"
        operation "api.*" { status = "failed" }
        operation "api.createBox" {
          status   = "creating"
          defaults = { note = "about {name}" }
        }"#,
    );
    let made = api.ok("POST /boxes", json!({"name": "a"}));
    assert_eq!((&made["status"], &made["note"]), (&json!("creating"), &json!("about a")));
}

#[test]
fn a_file_that_cannot_be_used_is_refused_with_its_name_and_the_cause() {
    let looping = r##"{"openapi": "3.0.0", "paths": {"/a": {"$ref": "#/paths/~1a"}}}"##;
    for (openapi, corrections, cause) in [
        ("swagger: '2.0'", "", "not OpenAPI 3"),
        ("openapi: 3.0.0", "", "no operation"),
        ("{", "", "neither JSON nor YAML"),
        (looping, "", "refers to itself"),
        ("openapi: 3.0.0\npaths: {/a: {$ref: 'b.yaml'}}", "", "another file, b.yaml"),
        (DESCRIPTION, "operation \"a\" { colour = 1 }", "unknown field `colour`"),
        (&DESCRIPTION.replace("type: integer", "type: Int"), "", "\"Int\" is not one of"),
        (DESCRIPTION, "status = 1", "something other than"),
    ] {
        let file = if corrections.is_empty() { "a.yaml" } else { "b.hcl" };
        let (openapi, corrections) = (Some(openapi.into()), Some(corrections.into()));
        let sources = Sources { openapi, corrections, ..Sources::default() };
        let error = Catalogue::check(&sources, "a.yaml", "b.hcl").unwrap_err().summary();
        assert!(error.contains(cause) && error.contains(file), "{error}");
    }
}

fn with_schemas(schemas: Value) -> String {
    let body = json!({"content": {"application/json": {"schema": {"$ref": "#/components/schemas/0"}}}});
    let paths = json!({"/boxes": {"post": {"responses": {"200": body}}}, "/boxes/{id}": {"get": {"responses": {"200": body}}}});
    json!({"openapi": "3.0.0", "paths": paths, "components": {"schemas": schemas}}).to_string()
}

fn to(schema: usize) -> Value {
    json!({"$ref": format!("#/components/schemas/{schema}")})
}

#[test]
fn schemas_that_hold_themselves_or_form_a_long_chain_are_served() {
    let names = || (0..300).map(|it| format!("f{it}"));
    for schemas in [
        json!({"0": {"properties": {"parent": {"allOf": [to(0), {"description": "Its parent"}]}}}}),
        json!({"0": {"type": "array", "items": to(0)}}),
        json!({"0": {"required": Value::from_iter(names()), "properties": Value::from_iter(names().map(|it| (it, to(0))))}}),
        (0..5000).map(|at| (at.to_string(), json!({"properties": {"next": to((at + 1) % 5000)}}))).collect(),
    ] {
        let sources = Sources { openapi: Some(with_schemas(schemas)), ..Sources::default() };
        let mut api = Client::new("https://api.example.com", None, sources);
        let reply = api.send("POST /boxes", Vec::new(), &json!({}));
        assert!(reply.is_success() && reply.body.len() < 4 << 20);
        let called = api.catalogue.describe("api.PostBoxes").unwrap();
        assert!(called.reply(false).unwrap().example(3).to_string().len() < 1 << 20);
    }
}

#[test]
fn a_description_whose_schemas_multiply_is_refused() {
    let fields = (1..1200).map(|it| (format!("f{it}"), json!({"allOf": [to(0), {}]})));
    let text = with_schemas(json!({"0": {"properties": Value::from_iter(fields)}}));
    let error = crate::cloud::model::openapi::load(&text).err().unwrap();
    assert_eq!(error.to_string(), "it is beyond the limits: its schemas have more than 1000000 fields");
}

#[test]
fn an_object_can_follow_a_body_that_is_no_object() {
    let both = json!({"put": {"responses": {"200": {"content": {"application/json": {}}}}}});
    let text = json!({"openapi": "3.0.0", "paths": {"/boxes/{id}": both}}).to_string();
    let mut api =
        Client::new("https://api.example.com", None, Sources { openapi: Some(text), ..Sources::default() });
    assert_eq!([json!([]), json!({"a": 1})].map(|body| api.status("PUT /boxes/a", body)), [200; 2]);
}
