//! Shows what a fault did to a reply.

use serde_json::Value;
use similar::TextDiff;

use crate::base::http::Reply;
use crate::trace::Exchange;

fn show(reply: &Reply) -> String {
    let body = match serde_json::from_slice::<Value>(&reply.body) {
        Ok(document) => format!("{document:#}"),
        Err(_) => String::from_utf8_lossy(&reply.body).replace("><", ">\n<"),
    };
    format!("HTTP {}\n{body}\n", reply.status)
}

/// The reply as a unified diff against the healthy one, or whole if there is none to compare with.
pub(crate) fn lines(exchange: &Exchange, context: usize) -> Vec<String> {
    let Some(reply) = &exchange.reply else { return vec!["(no reply)".into()] };
    let Some(healthy) = exchange.healthy.as_ref().filter(|healthy| *healthy != reply) else {
        return show(reply).lines().map(|line| format!(" {line}")).collect();
    };
    let (before, after) = (show(healthy), show(reply));
    let diff = TextDiff::from_lines(&before, &after).unified_diff().context_radius(context).to_string();
    diff.lines().skip(1).map(|line| if line.starts_with("@@") { " …".into() } else { line.into() }).collect()
}
