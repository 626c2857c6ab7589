use serde_json::json;

use super::*;

fn structure(members: &str, required: &[&str]) -> Value {
    let member = |spelt: &'_ str| {
        let (name, shape) = spelt.split_once(':').unwrap_or((spelt, "Text"));
        (name.to_string(), json!({"shape": shape}))
    };
    json!({"type": "structure", "members": Value::from_iter(members.split_whitespace().map(member)), "required": required})
}

fn barn(corrections: &str) -> Client {
    let list = |shape| json!({"type": "list", "member": {"shape": shape}});
    let mut shapes = json!({
        "Text": {"type": "string"},
        "Texts": list("Text"),
        "Status": {"type": "string", "enum": ["CREATING", "AVAILABLE", "DELETING"]},
        "Tags": {"type": "map", "key": {"shape": "Text"}, "value": {"shape": "Text"}},
        "Stall": structure("StallId Arn Name Description Status:Status DoorAttachments:Doors", &[]),
        "Stalls": list("Stall"),
        "Door": structure("AttachmentId DoorId", &[]),
        "Doors": list("Door"),
        "Filter": structure("Name Values:Texts", &[]),
        "Filters": list("Filter"),
        "StallNotFoundFault": structure("", &[]),
    });
    let mut operations = json!({});
    for (name, request, required, reply) in [
        ("CreateStall", "Name Description Tags:Tags", "Name", "Stall:Stall"),
        ("GetStall", "StallId", "StallId", "Stall:Stall"),
        ("DescribeStalls", "Filters:Filters", "", "Stalls:Stalls NextToken"),
        ("ModifyStall", "StallId Description", "StallId", ""),
        ("DeleteStall", "StallId", "StallId", ""),
        ("AttachStallDoor", "StallId DoorId", "StallId", "AttachmentId"),
        ("UntagResource", "ResourceArn TagKeys:Texts", "ResourceArn", ""),
        ("ListTagsForResource", "ResourceArn", "ResourceArn", "Tags:Tags"),
    ] {
        let [input, output] = ["Request", "Reply"].map(|end| format!("{name}{end}"));
        (shapes[&input], shapes[&output]) = (structure(request, &[required]), structure(reply, &[]));
        operations[name] = json!({
            "http": {"method": "POST", "requestUri": "/"},
            "input": {"shape": input},
            "output": {"shape": output},
            "errors": [{"shape": "StallNotFoundFault"}],
        });
    }
    let metadata = json!({"endpointPrefix": "barn", "protocol": "json", "targetPrefix": "Barn"});
    let model = json!({"metadata": metadata, "operations": operations, "shapes": shapes});
    let sources = Sources { corrections: Some(corrections.into()), ..Sources::default() };
    let file = ("botocore", "barn/2020-01-01/service-2.json", model);
    Client::new("https://barn.us-east-1.amazonaws.com", Some(file), sources)
}

fn call(api: &mut Client, action: &str, input: Value) -> Value {
    document(&api.send("POST /", vec![("x-amz-target".into(), format!("Barn.{action}"))], &input))
}

fn create(api: &mut Client, name: &str) -> Value {
    call(api, "CreateStall", json!({"Name": name, "Tags": {"a": "1", "b": "2"}}))["Stall"].take()
}

#[test]
fn an_object_is_found_by_the_id_that_it_was_given_until_the_services_own_error_says_that_it_is_gone() {
    let mut api = barn("");
    let (stall, other) = (create(&mut api, "a"), create(&mut api, "b"));
    let own = json!({"StallId": stall["StallId"]});
    assert_ne!(stall["StallId"], other["StallId"]);
    assert_eq!((&stall["Status"], &stall["Description"]), (&json!("AVAILABLE"), &Value::Null));
    assert_eq!(call(&mut api, "GetStall", own.clone())["Stall"], stall);
    call(&mut api, "ModifyStall", json!({"StallId": stall["StallId"], "Description": "d"}));
    assert_eq!(call(&mut api, "GetStall", own.clone())["Stall"]["Description"], "d");
    call(&mut api, "DeleteStall", own.clone());
    api.presumes = true;
    assert_eq!(call(&mut api, "GetStall", own)["__type"], "StallNotFoundFault");
    assert_eq!(call(&mut api, "DescribeStalls", json!({}))["Stalls"], json!([other]));
}

#[test]
fn a_filter_keeps_the_objects_that_have_its_value() {
    let mut api = barn("");
    let stalls = ["a", "b"].map(|name| create(&mut api, name));
    let listed = call(&mut api, "DescribeStalls", json!({"Filters": [{"Name": "name", "Values": ["b"]}]}));
    assert_eq!(listed["Stalls"], json!([stalls[1]]));
}

#[test]
fn tags_that_came_with_the_object_are_changed_by_its_arn() {
    let mut api = barn("");
    let arn = create(&mut api, "a")["Arn"].take();
    call(&mut api, "UntagResource", json!({"ResourceArn": arn, "TagKeys": ["a"]}));
    assert_eq!(
        call(&mut api, "ListTagsForResource", json!({"ResourceArn": arn})),
        json!({"Tags": {"b": "2"}})
    );
}

#[test]
fn an_attachment_is_made_once_and_is_read_through_what_it_is_attached_to() {
    let mut api = barn("");
    let id = create(&mut api, "a")["StallId"].take();
    let attached = call(&mut api, "AttachStallDoor", json!({"StallId": id, "DoorId": "door-1"}));
    assert!(![&id, &json!("door-1"), &Value::Null].contains(&&attached["AttachmentId"]), "{attached}");
    assert_eq!(call(&mut api, "AttachStallDoor", json!({"StallId": id, "DoorId": "door-1"})), attached);
    let doors = &call(&mut api, "GetStall", json!({"StallId": id}))["Stall"]["DoorAttachments"];
    assert_eq!(*doors, json!([{"AttachmentId": attached["AttachmentId"], "DoorId": "door-1"}]));
}

#[test]
fn a_correction_gives_ids_their_form_and_an_error_its_code() {
    let mut api = barn(
        r#"
        operation "barn.CreateStall" { id = "st-{serial}" }
        operation "barn.Get*" { not_found = "Gone" }"#,
    );
    assert_eq!(["a", "b"].map(|name| create(&mut api, name)["StallId"].take()), ["st-1", "st-2"]);
    assert_eq!(call(&mut api, "GetStall", json!({"StallId": "st-3"}))["__type"], "Gone");
}
