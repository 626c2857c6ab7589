//! Compares each reply that a fault has changed with the healthy one, and with the vendor's description.

use std::collections::HashMap;

use serde_json::Value;

use super::edit;
use crate::base::http::Reply;
use crate::cloud::catalogue::Catalogue;
use crate::trace::{Alteration, Exchange, Lapse};

/// The fields in which APIs put the whole of an object or a list, beside a few fields about it.
const ENVELOPES: [&str; 5] = ["properties", "metadata", "spec", "items", "data"];
const IDENTIFIERS: [&str; 5] = ["id", "name", "arn", "uid", "selflink"];

/// Parsing costs as much as serving, so this is not done as the replies go out.
pub(crate) fn assess(exchanges: &mut [Exchange], catalogue: &Catalogue) {
    let mut known: HashMap<(String, u64), Alteration> = HashMap::new();
    for exchange in exchanges {
        if let (Some(reply), Some(healthy)) = (&exchange.reply, &exchange.healthy)
            && exchange.lapse != Some(Lapse::CarriedOut)
            && !is_only_late_or_cut(exchange, healthy, reply)
        {
            let alteration = known.entry((exchange.operation.clone(), exchange.digest));
            exchange.alteration =
                Some(*alteration.or_insert_with(|| compare(catalogue, &exchange.operation, healthy, reply)));
        }
    }
}

/// Any network may do that. A body that arrives whole, and is empty or only the start of the healthy one, is another body.
fn is_only_late_or_cut(exchange: &Exchange, healthy: &Reply, reply: &Reply) -> bool {
    (exchange.is_cut || exchange.size == healthy.body.len())
        && healthy.body.starts_with(&reply.body)
        && (!reply.body.is_empty() || reply.status == healthy.status)
}

fn compare(catalogue: &Catalogue, operation: &str, healthy: &Reply, reply: &Reply) -> Alteration {
    let described = catalogue.describe(operation);
    let shape = described.as_ref().and_then(|it| it.reply(edit::is_xml(&healthy.body)));
    let is_described = shape.is_some() && described.as_ref().is_some_and(|it| !it.is_guessed());
    let (Some(before), Some(after)) = (edit::document(&healthy.body), edit::document(&reply.body)) else {
        return Alteration { is_described, is_allowed: false, lacks_essentials: true };
    };
    let keeps_description = shape.is_none_or(|shape| {
        let already = shape.check(&before);
        shape.check(&after).iter().all(|violation| already.contains(violation))
    });
    let is_allowed = match (edit::is_xml(&healthy.body), edit::is_xml(&reply.body)) {
        (true, true) => keeps_description && keeps_elements(&before, &after),
        (false, false) => keeps_description && keeps_types(&before, &after),
        _ => false,
    };
    Alteration { is_described, is_allowed, lacks_essentials: lacks_essentials("", &before, &after) }
}

/// Stands in where a description is silent: a field may be absent or null, but nothing changes its type.
fn keeps_types(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => after.iter().all(|(name, value)| {
            value.is_null() || keeps_types(before.get(name).unwrap_or(&Value::Null), value)
        }),
        (Value::Array(before), Value::Array(after)) => after.iter().enumerate().all(|(index, value)| {
            let model = before.get(index).or(before.first()).unwrap_or(&Value::Null);
            (!value.is_null() || before.contains(value)) && keeps_types(model, value)
        }),
        (Value::Null, Value::Array(after)) => !after.contains(&Value::Null),
        (Value::Null, _) => true,
        _ => std::mem::discriminant(before) == std::mem::discriminant(after),
    }
}

/// XML has no types. An element may be absent, empty or repeated, but text and children do not change places.
fn keeps_elements(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Array(before), after) => before.iter().any(|model| keeps_elements(model, after)),
        (before, Value::Array(after)) => after.iter().all(|element| keeps_elements(before, element)),
        (Value::Object(before), Value::Object(after)) => after
            .iter()
            .all(|(name, child)| before.get(name).is_none_or(|model| keeps_elements(model, child))),
        _ => before.is_object() == after.is_object() || before == "" || after == "",
    }
}

fn is_void(value: &Value) -> bool {
    value.is_null() || (*value == edit::emptied(value) && !value.is_number() && !value.is_boolean())
}

/// Follows the envelopes down to the object that the reply is about. `name` is that of the field that holds `before`.
fn lacks_essentials(name: &str, before: &Value, after: &Value) -> bool {
    match (before, after) {
        // A list may always be empty.
        (Value::Array(before), Value::Array(after)) => {
            before.iter().zip(after).any(|(before, after)| lacks_essentials(name, before, after))
        }
        _ if is_void(after) => !is_void(before),
        (Value::Object(fields), _) => {
            let is_identifier = |field: &str| {
                let (field, name) = (field.to_lowercase(), name.to_lowercase());
                IDENTIFIERS.contains(&field.strip_prefix(&name).unwrap_or(&field))
            };
            // The request's own id says nothing of the object.
            let is_content = |field: &&String| {
                !field.starts_with('@') && !["ResponseMetadata", "requestId"].contains(&&***field)
            };
            let is_wrapper = fields.keys().filter(is_content).count() == 1;
            fields.iter().filter(|(field, _)| is_content(field)).any(|(field, inner)| {
                let is_envelope =
                    (is_wrapper || ENVELOPES.contains(&&**field)) && (inner.is_object() || inner.is_array());
                (is_envelope || is_identifier(field)) && lacks_essentials(field, inner, &after[field])
            })
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn of_json(operation: &str, healthy: &Value, reply: &Value) -> Alteration {
        compare(&Catalogue::default(), operation, &Reply::json(200, healthy), &Reply::json(200, reply))
    }

    #[test]
    fn a_reply_is_judged_by_the_vendors_description_or_else_by_the_healthy_one() {
        let healthy = json!({"cluster": {"name": "a", "status": "ACTIVE", "encryptionConfig": []}});
        for (operation, reply, is_allowed) in [
            ("eks.DescribeCluster", json!({"cluster": {"name": null}}), true),
            ("eks.DescribeCluster", json!({"cluster": {"status": "ODD"}}), false),
            ("eks.DescribeCluster", json!({"cluster": {"encryptionConfig": [null]}}), false),
            ("undescribed", json!({"cluster": {"status": "ODD"}}), true),
            ("undescribed", json!({"cluster": {"name": 1}}), false),
        ] {
            let found = of_json(operation, &healthy, &reply);
            assert_eq!(
                (found.is_allowed, found.is_described),
                (is_allowed, operation != "undescribed"),
                "{reply}"
            );
        }
    }

    #[test]
    fn a_body_that_arrives_whole_is_not_taken_for_a_cut_one() {
        let healthy = "<R><Id>1</Id></R>";
        let no_document = Some(Alteration { is_described: false, is_allowed: false, lacks_essentials: true });
        for (body, is_cut, expected) in [
            (healthy, false, None),
            ("<R>", true, None),
            ("", true, None),
            ("<R>", false, no_document),
            ("", false, no_document),
        ] {
            let [healthy, reply] = [healthy, body].map(|body| Some(Reply::text(200, "text/xml", body)));
            let mut exchanges =
                [Exchange { healthy, reply, size: body.len(), is_cut, ..Exchange::default() }];
            assess(&mut exchanges, &Catalogue::default());
            assert_eq!(exchanges[0].alteration, expected, "{body:?}, cut: {is_cut}");
        }
    }

    #[test]
    fn a_payload_and_its_identifiers_are_essential_and_a_setting_is_not() {
        let wrapped = json!({"nodegroup": {"nodegroupArn": "a", "createdAt": 1, "template": {"id": "t", "version": "1"}}});
        let listed = json!({"id": "l", "items": [{"id": "1", "properties": {"name": "a", "size": 1}}]});
        for (healthy, pointer, is_essential) in [
            (&wrapped, "/nodegroup", true),
            (&wrapped, "/nodegroup/nodegroupArn", true),
            (&wrapped, "/nodegroup/createdAt", false),
            (&wrapped, "/nodegroup/template", false),
            (&wrapped, "/nodegroup/template/id", false),
            (&listed, "/items", true),
            (&listed, "/items/0", false),
            (&listed, "/items/0/id", true),
            (&listed, "/items/0/properties", true),
            (&listed, "/items/0/properties/size", false),
        ] {
            let mut reply = healthy.clone();
            edit::remove(&mut reply, pointer);
            assert_eq!(of_json("op", healthy, &reply).lacks_essentials, is_essential, "{pointer}");
        }
    }

    #[test]
    fn an_edit_of_xml_is_allowed_unless_it_turns_children_into_text() {
        let reply = |role: &str| {
            let body =
                format!("<R><Result><Role>{role}</Role></Result><ResponseMetadata>1</ResponseMetadata></R>");
            Reply::text(200, "text/xml", body)
        };
        let healthy = reply("<Arn>a</Arn><Tag><K>1</K></Tag><Tag><K>2</K></Tag>");
        for (role, is_allowed, lacks_essentials) in [
            ("<Arn>a</Arn>", true, false),
            ("<Arn>a</Arn><Tag></Tag>", true, false),
            ("<Arn>a</Arn><Tag>text</Tag>", false, false),
            ("<Tag><K>1</K></Tag>", true, true),
            ("<Arn>", false, true),
        ] {
            let found = compare(&Catalogue::default(), "iam.GetRole", &healthy, &reply(role));
            assert_eq!(found, Alteration { is_described: false, is_allowed, lacks_essentials }, "{role}");
        }
    }
}
