//! XML as a JSON value, so that one JSONPath language selects in both kinds of body.
//!
//! The document is an object with one field, its root. An element with only text is a string. Any other is
//! an object of its children by name, with `@name` for an attribute and `#text` for its text. Children that
//! share a name are a list.

use std::fmt::Write;

use quick_xml::Reader;
use quick_xml::escape::{escape, unescape};
use quick_xml::events::{BytesStart, Event};
use serde_json::{Map, Value};

const TEXT: &str = "#text";
const DEEPEST: usize = 100;
/// AWS's names for a list's elements. They are a list even when there is one, so that a path does not
/// depend on how many there are.
const LIST_ELEMENTS: [&str; 3] = ["member", "item", "entry"];

#[derive(Default)]
struct Element {
    name: String,
    fields: Map<String, Value>,
    text: String,
}

impl Element {
    fn open(tag: &BytesStart) -> Option<Self> {
        let mut element = Self { name: tag.name().0.into(), ..Self::default() };
        for attribute in tag.attributes() {
            let attribute = attribute.ok()?;
            element.fields.insert(format!("@{}", attribute.key.0), unescape(&attribute.value).ok()?.into());
        }
        Some(element)
    }

    fn adopt(&mut self, mut child: Self) {
        if !child.fields.is_empty() && !child.text.trim().is_empty() {
            child.fields.insert(TEXT.into(), std::mem::take(&mut child.text).into());
        }
        let value = if child.fields.is_empty() { child.text.into() } else { Value::Object(child.fields) };
        match self.fields.get_mut(&child.name) {
            Some(Value::Array(siblings)) => siblings.push(value),
            Some(first) => *first = vec![first.take(), value].into(),
            None => {
                let is_list = LIST_ELEMENTS.contains(&&*child.name) && !self.name.is_empty();
                self.fields.insert(child.name, if is_list { vec![value].into() } else { value });
            }
        }
    }
}

/// `None` unless `body` is well-formed XML.
pub(crate) fn read(body: &[u8]) -> Option<Value> {
    let mut reader = Reader::from_str(str::from_utf8(body).ok()?.trim_start_matches('\u{feff}'));
    reader.config_mut().expand_empty_elements = true;
    let mut open = vec![Element::default()];
    loop {
        match reader.read_event().ok()? {
            Event::Start(_) if open.len() > DEEPEST => return None,
            Event::Start(tag) => open.push(Element::open(&tag)?),
            Event::End(_) => {
                let child = open.pop()?;
                open.last_mut()?.adopt(child);
            }
            Event::Text(text) => open.last_mut()?.text += &text,
            Event::CData(text) => open.last_mut()?.text += &text,
            Event::GeneralRef(name) => open.last_mut()?.text += &unescape(&format!("&{};", &*name)).ok()?,
            Event::Eof => break,
            _ => {}
        }
    }
    let [document] = <[Element; 1]>::try_from(open).ok()?;
    (document.fields.len() == 1 && document.text.trim().is_empty()).then_some(document.fields.into())
}

/// XML has no null. A client sees one where an element is missing, so a null field is left out, and a null
/// in a list is an element with nothing in it.
pub(crate) fn write(document: &Value) -> Vec<u8> {
    let mut xml = String::new();
    write_content(&mut xml, document);
    xml.into_bytes()
}

fn write_content(xml: &mut String, value: &Value) {
    match value {
        Value::Null => {}
        Value::String(text) => *xml += &escape(text),
        Value::Bool(_) | Value::Number(_) => *xml += &value.to_string(),
        Value::Array(items) => items.iter().for_each(|item| write_content(xml, item)),
        Value::Object(fields) => {
            for (name, field) in fields.iter().filter(|(name, _)| !name.starts_with('@')) {
                match field {
                    _ if name == TEXT => write_content(xml, field),
                    Value::Null => {}
                    Value::Array(items) => items.iter().for_each(|item| write_element(xml, name, item)),
                    _ => write_element(xml, name, field),
                }
            }
        }
    }
}

fn write_element(xml: &mut String, name: &str, value: &Value) {
    let _ = write!(xml, "<{name}");
    for (key, field) in value.as_object().into_iter().flatten().filter(|(_, field)| !field.is_null()) {
        if let Some(attribute) = key.strip_prefix('@') {
            let _ = write!(xml, " {attribute}=\"");
            write_content(xml, field);
            xml.push('"');
        }
    }
    xml.push('>');
    write_content(xml, value);
    let _ = write!(xml, "</{name}>");
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_document_keeps_its_attributes_lists_and_escapes() {
        let xml =
            r#"<R xmlns="a&amp;b"><Set><item><n>1 &lt; 2</n></item></Set><k>x</k><k u="m">y</k><e></e></R>"#;
        let document = read(format!("<?xml version=\"1.0\"?>\n{xml}\n").as_bytes()).unwrap();
        let k = json!(["x", {"@u": "m", "#text": "y"}]);
        assert_eq!(
            document,
            json!({"R": {"@xmlns": "a&b", "Set": {"item": [{"n": "1 < 2"}]}, "k": k, "e": ""}})
        );
        assert_eq!(write(&document), xml.as_bytes());
    }

    #[test]
    fn a_null_field_is_left_out_and_a_null_in_a_list_is_empty() {
        let document = json!({"R": {"a": null, "member": [null, 1]}});
        assert_eq!(write(&document), b"<R><member></member><member>1</member></R>");
    }

    #[test]
    fn what_is_not_one_whole_document_is_refused() {
        let deep = "<a>".repeat(10_000) + &"</a>".repeat(10_000);
        for text in ["", "plain", "<a>", "<a></b>", "<a/><b/>", "<a/>tail", "</a>", "<a>&nbsp;</a>", &deep] {
            assert_eq!(read(text.as_bytes()), None, "{text:.20}");
        }
    }
}
