//! Plain values as text, which is how XML, forms, paths and headers carry them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::cloud::model::{Field, Shape, TimeFormat, Type};

/// The last second of the year 9999, past which no format can show a time.
const LATEST: f64 = 253_402_300_799.0;

/// `None` if the text is not of the type.
pub(super) fn parse(shape: Type, text: &str) -> Option<Value> {
    Some(match shape.shape() {
        Shape::Integer => text.parse::<i64>().ok()?.into(),
        Shape::Number => text.parse::<f64>().ok()?.into(),
        Shape::Bool => text.eq_ignore_ascii_case("true").into(),
        Shape::Timestamp(_) => seconds(text)?,
        _ => text.into(),
    })
}

pub(super) fn seconds(text: &str) -> Option<Value> {
    let since_1970 = |time: SystemTime| Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs_f64());
    let dated = || humantime::parse_rfc3339_weak(text).ok().or_else(|| httpdate::parse_http_date(text).ok());
    let seconds = text.parse().ok().or_else(|| since_1970(dated()?))?;
    Some(if seconds.fract() == 0.0 { json!(seconds as i64) } else { json!(seconds) })
}

/// A time in its field's format, or else in the protocol's `usual` one. Any other value is as it was.
pub(super) fn timed(shape: Type, field: &Field, value: &Value, usual: TimeFormat) -> Value {
    let (Shape::Timestamp(own), Some(seconds)) = (shape.shape(), value.as_f64()) else {
        return value.clone();
    };
    let time = UNIX_EPOCH + Duration::from_secs_f64(seconds.clamp(0.0, LATEST));
    match field.wire.time_format.or(*own).unwrap_or(usual) {
        TimeFormat::EpochSeconds => value.clone(),
        TimeFormat::Rfc3339 => humantime::format_rfc3339_millis(time).to_string().into(),
        TimeFormat::Http => httpdate::fmt_http_date(time).into(),
    }
}

pub(super) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
