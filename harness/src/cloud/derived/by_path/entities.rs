//! IONOS shows an object's collections within it, and takes their first members with its create.

use serde_json::{Value, json};

use super::objects;
use super::spot::Spot;
use crate::base::http::Reply;
use crate::base::json::items;
use crate::cloud::derived::Call;
use crate::cloud::model::route::Part;
use crate::cloud::records::Records;

/// Creates each member that was sent within the `object` at `spot`, as its own collection's POST would.
pub(super) fn create(
    call: Call,
    records: &mut Records,
    spot: &Spot,
    object: &mut Value,
) -> Result<(), Reply> {
    let Some(entities) = object.get_mut("entities").and_then(Value::as_object_mut) else { return Ok(()) };
    for (name, sent) in entities.iter_mut().filter(|(_, sent)| !items(&sent["items"]).is_empty()) {
        let mut collection = Spot { key: format!("{}/{name}", spot.key), ..spot.clone() };
        collection.parts.push(Part::Fixed(name.clone()));
        let post = collection.operation(call, "POST").and_then(|it| call.service().position(&it.name));
        let Some(at) = post else { continue };
        let members = items(&sent["items"])
            .iter()
            .map(|it| objects::create(Call { at, ..call }, records, &collection, it));
        sent["items"] = members.collect::<Result<_, _>>()?;
    }
    Ok(())
}

pub(super) fn show(call: Call, records: &Records, spot: &Spot, object: &mut Value) {
    if !object.is_object() || !(object["entities"].is_null() || object["entities"].is_object()) {
        return;
    }
    let entities = call.reply_type().and_then(|it| it.field("entities"));
    // Linode has a field of that name too.
    let entities = entities.filter(|_| !call.correction().omit.iter().any(|name| name == "entities"));
    for field in entities.iter().flat_map(|it| it.fields()) {
        let members =
            Vec::from_iter(records.list(&format!("{}/{}", spot.key, field.name)).map(|(_, it)| it.clone()));
        if !members.is_empty() || object["entities"][&field.name].is_null() {
            object["entities"][&field.name] = json!({"items": members});
        }
    }
}
