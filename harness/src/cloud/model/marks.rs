//! Ties what a provider decodes to its place in a reply. Each object and list opens with a number that is written in
//! spaces and tabs, which no decoder minds, and which stays with a part that is decoded by itself.

use std::sync::Arc;

use serde_json::Value;

use super::learnt::Learnt;

const BITS: usize = 20;
/// How much of a text holds its mark: the bracket, the number, and a line's end.
pub(crate) const LENGTH: usize = BITS + 2;

/// Sees what a provider decodes.
pub(crate) trait Decoder: Send + Sync {
    fn watch(&self, is_watching: bool);
    /// Each mark that was decoded since the last time, with the shape that it was decoded into.
    fn take(&self) -> Vec<(usize, Arc<Learnt>)>;
}

/// The way to a part of a document: a field's name, or `None` for a list's element.
pub(crate) type Way = Vec<Option<String>>;

/// The text of `document` with marks. `number` gives the mark for each part.
pub(crate) fn write(document: &Value, number: &mut impl FnMut(&Way) -> usize) -> String {
    write_at(document, &mut Way::new(), number)
}

fn write_at(value: &Value, way: &mut Way, number: &mut impl FnMut(&Way) -> usize) -> String {
    let (open, parts, close) = match value {
        Value::Object(fields) => ('{', Vec::from_iter(fields.iter().map(|(name, it)| (Some(name), it))), '}'),
        Value::Array(items) => ('[', Vec::from_iter(items.iter().map(|it| (None, it))), ']'),
        _ => return value.to_string(),
    };
    let own = number(way);
    let mark = String::from_iter((0..BITS).rev().map(|bit| if own >> bit & 1 == 0 { ' ' } else { '\t' }));
    let mut written = Vec::new();
    for (name, part) in parts {
        way.push(name.cloned());
        let key = name.map(|name| format!("{}:", Value::from(name.as_str()))).unwrap_or_default();
        written.push(key + &write_at(part, way, number));
        way.pop();
    }
    format!("{open}{mark}\r{}{close}", written.join(","))
}

/// The mark with which a text opens.
pub(crate) fn read(text: &[u8]) -> Option<usize> {
    let [b'{' | b'[', bits @ .., b'\r'] = text.get(..LENGTH)? else { return None };
    bits.iter().try_fold(0, |number, bit| Some(number << 1 | b" \t".iter().position(|it| it == bit)?))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_marked_document_is_the_same_document_and_each_part_tells_its_way() {
        let (document, mut ways) = (json!({"a\"": [{"b": "{"}], "c": null}), Vec::new());
        let text = write(&document, &mut |way| {
            ways.push(way.clone());
            ways.len() - 1
        });
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), document);
        let found = Vec::from_iter((0..text.len()).filter_map(|at| read(&text.as_bytes()[at..])));
        assert_eq!(found, [0, 1, 2]);
        assert_eq!(ways[2], [Some("a\"".into()), None]);
        assert_eq!(read(serde_json::to_string_pretty(&document).unwrap().as_bytes()), None);
    }
}
