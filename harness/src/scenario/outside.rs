//! Reads `outside` blocks: what someone else does before a step's command.

use serde_json::Value;

use super::steps::{Folder, address};
use super::table::{Field, Table};
use super::{ObjectChange, Outside, OutsideFolder, faults};
use crate::base::error::Result;

/// A block has exactly one of these.
const SUBJECTS: [&str; 3] = ["resource", "manifest", "config"];
const CHANGES: [&str; 3] = ["set", "remove", "delete"];

pub(super) fn outside(table: &Table, folder: &Folder) -> Result<Outside> {
    table.no_label()?;
    table.allow(&[SUBJECTS, CHANGES].concat(), &[])?;
    let mut subjects = table.names().filter(|name| SUBJECTS.contains(name));
    let Some(subject) = subjects.next() else {
        return Err(table
            .error("this block does not say what is changed")
            .remedy("add resource = \"ADDRESS\", manifest = { … } or config = \"FOLDER\""));
    };
    let changes = table.names().filter(|name| {
        CHANGES.contains(name) && subject != "resource" && (subject, *name) != ("manifest", "delete")
    });
    if let Some(other) = subjects.chain(changes).next() {
        return Err(table
            .required(other, "")?
            .error(format!("`{other}` does not go with `{subject}`"))
            .remedy("write an `outside` block for each change"));
    }
    let field = table.required(subject, "")?;
    Ok(match subject {
        "resource" => Outside::Object { resource: address(&field)?, change: change(table)? },
        "manifest" if table.or_default("delete", Field::bool)? => Outside::DeletedManifest(manifest(&field)?),
        "manifest" => Outside::Manifest(manifest(&field)?),
        _ => Outside::Folder(OutsideFolder { config: folder.other_configuration(&field)?, has_state: false }),
    })
}

fn change(table: &Table) -> Result<ObjectChange> {
    let edits = faults::edits(table)?;
    match (table.or_default("delete", Field::bool)?, edits.is_empty()) {
        (true, true) => Ok(ObjectChange::Delete),
        (false, false) => Ok(ObjectChange::Edit(edits)),
        (true, false) => Err(table
            .required("delete", "")?
            .error("`delete` leaves nothing to `set` or `remove`")
            .remedy("keep one of them")),
        (false, true) => Err(table
            .error("this block does nothing to its resource")
            .remedy("add set = { \"$.field\" = \"value\" }, remove = \"$.field\" or delete = true")),
    }
}

fn manifest(field: &Field) -> Result<Value> {
    let object = &field.value;
    let names = [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]];
    if names.iter().any(|name| name.as_str().is_none_or(str::is_empty)) {
        return Err(field.must_be("a Kubernetes object, with `apiVersion`, `kind` and `metadata.name`"));
    }
    Ok(object.clone())
}
