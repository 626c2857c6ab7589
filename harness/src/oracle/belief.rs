//! How believable a finding is, by the replies that it needs.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cloud::description::reply_shape;
use crate::trace::Exchange;

/// From the most believable to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Belief {
    NoFault,
    Allowed,
    Forbidden,
}

impl fmt::Display for Belief {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoFault => "needs no fault",
            Self::Allowed => "needs a reply that the API's description allows",
            Self::Forbidden => "needs a reply that the API's description forbids",
        })
    }
}

impl Belief {
    pub fn of(exchanges: &[Exchange]) -> Self {
        let faulted = exchanges.iter().filter(|exchange| !exchange.faults.is_empty());
        faulted
            .map(|it| if is_allowed(it) { Self::Allowed } else { Self::Forbidden })
            .max()
            .unwrap_or(Self::NoFault)
    }
}

fn is_allowed(exchange: &Exchange) -> bool {
    // Any API may refuse a request, and any network may delay or cut a reply.
    let (Some(reply), Some(healthy)) = (&exchange.reply, &exchange.healthy) else { return true };
    if healthy.body.starts_with(&reply.body) && (!reply.body.is_empty() || reply.status == healthy.status) {
        return true;
    }
    let parse = |body: &[u8]| serde_json::from_slice::<Value>(body).ok();
    let (Some(before), Some(after)) = (parse(&healthy.body), parse(&reply.body)) else { return false };
    match reply_shape(&exchange.operation) {
        Some(shape) => {
            let already = shape.check(&before);
            shape.check(&after).iter().all(|violation| already.contains(violation))
                && keeps_types(&before, &after)
        }
        None => keeps_types(&before, &after),
    }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::http::Reply;
    use crate::oracle::testing::exchange;

    #[test]
    fn a_reply_is_judged_by_the_vendors_description_or_else_by_the_healthy_one() {
        let healthy = json!({"cluster": {"name": "a", "status": "ACTIVE", "encryptionConfig": []}});
        for (operation, reply, belief) in [
            ("eks.DescribeCluster", json!({"cluster": {"name": null}}), Belief::Allowed),
            ("eks.DescribeCluster", json!({"cluster": {"status": "ODD"}}), Belief::Forbidden),
            ("eks.DescribeCluster", json!({"cluster": {"encryptionConfig": [null]}}), Belief::Forbidden),
            ("undescribed", json!({"cluster": {"status": "ODD"}}), Belief::Allowed),
            ("undescribed", json!({"cluster": {"name": 1}}), Belief::Forbidden),
        ] {
            let (reply, healthy) = (Some(Reply::json(200, &reply)), Some(Reply::json(200, &healthy)));
            let faulted = Exchange { reply, healthy, faults: vec![0], ..exchange("GET", operation, 0) };
            assert_eq!(Belief::of(std::slice::from_ref(&faulted)), belief, "{:?}", faulted.reply);
        }
        assert_eq!(Belief::of(&[exchange("GET", "op", 0)]), Belief::NoFault);
    }
}
