//! Lists as Linode serves them: filtered and ordered by the `X-Filter` header, then cut into pages.

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::errors::{ensure, invalid};
use crate::base::http::Reply;
use crate::cloud::route::{Answer, Call};

pub(super) fn page(call: &Call, all: impl IntoIterator<Item = Value>) -> Answer {
    let number = |name, default: usize| match call.request.param(name) {
        Some(given) => given.parse().map_err(|_| invalid(name, "Must be an integer")),
        None => Ok(default),
    };
    let (page, size) = (number("page", 1)?, number("page_size", 100)?);
    ensure(page > 0, "page", "Must be 1 or greater")?;
    ensure((25..=500).contains(&size), "page_size", "Must be 25-500")?;
    let found = filtered(call.request.header("x-filter").unwrap_or_default(), all)?;
    let data = found.chunks(size).nth(page - 1).unwrap_or_default();
    let pages = found.len().div_ceil(size).max(1);
    Ok(Reply::json(200, &json!({"data": data, "page": page, "pages": pages, "results": found.len()})))
}

fn filtered(header: &str, all: impl IntoIterator<Item = Value>) -> Result<Vec<Value>, Reply> {
    let unreadable = || invalid("X-Filter", "Cannot parse the filter");
    let filter: Value = match header {
        "" => json!({}),
        _ => serde_json::from_str(header).ok().filter(Value::is_object).ok_or_else(unreadable)?,
    };
    let mut found = Vec::new();
    for item in all {
        if passes(&item, &filter)? {
            found.push(item);
        }
    }
    if let Some(name) = filter["+order_by"].as_str() {
        found.sort_by(|a, b| compare(field(a, name), field(b, name)));
        if filter["+order"] == "desc" {
            found.reverse();
        }
    }
    Ok(found)
}

fn field<'a>(item: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(item, |item, name| &item[name])
}

fn compare(a: &Value, b: &Value) -> Ordering {
    let number = |value: &Value| value.as_f64().unwrap_or(f64::NEG_INFINITY);
    number(a).total_cmp(&number(b)).then_with(|| a.as_str().cmp(&b.as_str()))
}

/// Whether `subject`, an item or one of its fields, meets every condition in `filter`.
fn passes(subject: &Value, filter: &Value) -> Result<bool, Reply> {
    let Value::Object(conditions) = filter else {
        return Ok(subject == filter || subject.as_array().is_some_and(|items| items.contains(filter)));
    };
    let mut all = true;
    for (name, operand) in conditions {
        let each = || -> Result<Vec<bool>, Reply> {
            let parts =
                operand.as_array().ok_or_else(|| invalid("X-Filter", &format!("{name} takes a list")))?;
            parts.iter().map(|part| passes(subject, part)).collect()
        };
        all &= match name.as_str() {
            "+order_by" | "+order" => true,
            "+and" => !each()?.contains(&false),
            "+or" => each()?.contains(&true),
            "+neq" => !passes(subject, operand)?,
            "+gt" => compare(subject, operand).is_gt(),
            "+gte" => compare(subject, operand).is_ge(),
            "+lt" => compare(subject, operand).is_lt(),
            "+lte" => compare(subject, operand).is_le(),
            "+contains" => contains(subject, operand.as_str().unwrap_or_default()),
            _ if field(subject, name).is_null() && subject.get(name).is_none() => {
                return Err(invalid("X-Filter", &format!("Cannot filter on {name}")));
            }
            _ => passes(field(subject, name), operand)?,
        };
    }
    Ok(all)
}

fn contains(subject: &Value, part: &str) -> bool {
    match subject {
        Value::Array(items) => items.iter().any(|item| contains(item, part)),
        _ => subject.as_str().is_some_and(|text| text.contains(part)),
    }
}
