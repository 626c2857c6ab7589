//! Reads a Go type from a running program, as the shape of the JSON that it takes. The runtime needs every type with its
//! fields and tags, so a stripped program has them too.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use crate::cloud::model::learnt::{ANY, EACH_KEY, Learnt};
use crate::cloud::model::marks::Way;
use crate::plugin::probes::memory::Memory;

/// Deeper types, and further fields of one decode, are left without a shape.
const DEEPEST: usize = 48;
const MOST_FIELDS: usize = 20_000;
const MOST_INTERFACES: usize = 3;
/// The size of what all types start with. What is particular to a kind follows it.
const HEADER: u64 = 48;

/// The values of `reflect.Kind` that matter here.
mod kind {
    pub const BOOL: u8 = 1;
    pub const INT: u8 = 2;
    pub const UINT8: u8 = 8;
    pub const UINTPTR: u8 = 12;
    pub const FLOAT32: u8 = 13;
    pub const FLOAT64: u8 = 14;
    pub const ARRAY: u8 = 17;
    pub const INTERFACE: u8 = 20;
    pub const MAP: u8 = 21;
    pub const POINTER: u8 = 22;
    pub const SLICE: u8 = 23;
    pub const STRING: u8 = 24;
    pub const STRUCT: u8 = 25;
}

struct Header {
    size: u64,
    /// The same for one type in every build.
    hash: u32,
    kind: u8,
    /// Whether it is a string, an integer or a flag that a package has declared, which is usually an enum.
    is_declared: bool,
}

struct GoField {
    name: String,
    /// What its `json` tag says, if it has one.
    tag: Option<String>,
    is_exported: bool,
    is_embedded: bool,
    type_address: u64,
    offset: u64,
}

struct Reader<'a> {
    memory: &'a Memory,
    is_since_1_17: bool,
    /// What stands for each struct that has been met.
    known: HashMap<u64, Value>,
    types: Map<String, Value>,
    fields_read: usize,
}

/// The shape of the type at `address`. `None` if it says nothing, as `map[string]any` does.
pub(super) fn read(memory: &Memory, is_since_1_17: bool, address: u64) -> Option<Learnt> {
    let mut reader = Reader::new(memory, is_since_1_17);
    let mut reply = reader.shape(address, "reply", 0).filter(|shape| *shape != ANY)?;
    // One reply may be decoded into several types, whose fields add up.
    if let Some((name, own)) = reply.as_str().and_then(|name| reader.types.shift_remove_entry(name)) {
        if json!([&own, &reader.types]).to_string().contains(&name) {
            reader.types.insert(name, own.clone());
        }
        reply = own;
    }
    Some(Learnt { reply, types: reader.types, ..Learnt::default() })
}

/// The types that a decode fills, each with its way from the top. `argument` is a type and a pointer. A client often passes
/// its caller's pointer on within an interface, either by itself or as a field of an envelope.
pub(super) fn destinations(memory: &Memory, is_since_1_17: bool, mut argument: [u64; 2]) -> Vec<(Way, u64)> {
    let mut reader = Reader::new(memory, is_since_1_17);
    for _ in 0..MOST_INTERFACES {
        argument =
            reader.pointee(argument[0]).and_then(|it| reader.pointer_in(it, argument[1])).unwrap_or(argument);
    }
    let mut found = vec![(Way::new(), argument[0])];
    let envelope =
        reader.pointee(argument[0]).filter(|it| reader.header(*it).is_some_and(|it| it.kind == kind::STRUCT));
    for field in envelope.and_then(|it| reader.fields(it)).unwrap_or_default() {
        let held = reader.pointer_in(field.type_address, argument[1].wrapping_add(field.offset));
        if let Some(([address, _], name)) = held.zip(field.tagged()) {
            found.push((vec![Some(name.into())], address));
        }
    }
    found
}

impl GoField {
    /// Its name in JSON, if its tag gives one.
    fn tagged(&self) -> Option<&str> {
        self.tag.as_deref()?.split(',').next().filter(|name| !name.is_empty())
    }
}

impl<'a> Reader<'a> {
    fn new(memory: &'a Memory, is_since_1_17: bool) -> Self {
        Self { memory, is_since_1_17, known: HashMap::new(), types: Map::new(), fields_read: 0 }
    }

    /// The type that a pointer type points to.
    fn pointee(&self, address: u64) -> Option<u64> {
        self.header(address).filter(|header| header.kind == kind::POINTER && header.size == 8)?;
        Some(self.memory.words::<1>(address + HEADER)?[0])
    }

    /// The type and the pointer that the value at `place` holds, if its own type is an interface.
    fn pointer_in(&self, type_address: u64, place: u64) -> Option<[u64; 2]> {
        self.header(type_address).filter(|header| header.kind == kind::INTERFACE)?;
        self.memory.words(place).filter(|[held, _]| self.pointee(*held).is_some())
    }

    fn header(&self, address: u64) -> Option<Header> {
        let [size, _, packed] = self.memory.words(address)?;
        let [.., flags, _, _, kind] = packed.to_le_bytes();
        let (is_uncommon, is_named) = (flags & 1 != 0, flags & 4 != 0);
        // The built-in types are named too, and have no package.
        let has_package = || self.memory.array::<4>(address + HEADER).is_some_and(|path| path != [0; 4]);
        let has_methods =
            || self.memory.array::<2>(address + HEADER + 4).is_some_and(|count| count != [0; 2]);
        let kind = kind & 0x1f;
        let is_declared = (kind == kind::STRING || kind <= kind::UINTPTR)
            && is_uncommon
            && is_named
            && (has_methods() || has_package());
        Some(Header { size, hash: packed as u32, kind, is_declared })
    }

    /// Text that follows its length, and the address after it.
    fn text(&self, address: u64) -> Option<(String, u64)> {
        let [first, second] = self.memory.array(address)?.map(usize::from);
        let (length, start) = match (self.is_since_1_17, first) {
            (false, _) => (first << 8 | second, address + 2),
            (true, ..0x80) => (first, address + 1),
            (true, _) => (first & 0x7f | second << 7, address + 2),
        };
        Some((String::from_utf8_lossy(&self.memory.bytes(start, length)?).into(), start + length as u64))
    }

    fn fields(&mut self, address: u64) -> Option<Vec<GoField>> {
        let [_, first, count] = self.memory.words(address + HEADER)?;
        self.fields_read =
            self.fields_read.checked_add(count as usize).filter(|read| *read <= MOST_FIELDS)?;
        let field = |number: u64| {
            let [name_address, type_address, offset] = self.memory.words(first.wrapping_add(24 * number))?;
            let [flags] = self.memory.array(name_address)?;
            let (name, after) = self.text(name_address + 1)?;
            let tags = if flags & 2 == 0 { String::new() } else { self.text(after)?.0 };
            let tag =
                tags.split_once("json:\"").and_then(|(_, rest)| rest.split('"').next()).map(String::from);
            // Before Go 1.19 the lowest bit of the offset said so. A struct is hardly ever at an odd one.
            let is_embedded = flags & 8 != 0 || offset & 1 != 0;
            Some(GoField { name, tag, is_exported: flags & 1 != 0, is_embedded, type_address, offset })
        };
        let mut fields: Vec<GoField> = (0..count).map(field).collect::<Option<_>>()?;
        // Before Go 1.19 each offset was doubled to make room for that bit, which nearly always puts the last outside the struct.
        if fields.last().is_some_and(|last| last.offset >= self.header(address).map_or(0, |it| it.size)) {
            for field in &mut fields {
                field.offset /= 2;
            }
        }
        Some(fields)
    }

    /// `holder` is the field through which it is reached, after which a struct is named.
    fn shape(&mut self, address: u64, holder: &str, depth: usize) -> Option<Value> {
        let header = self.header(address).filter(|_| depth < DEEPEST)?;
        let part = |number: u64| Some(self.memory.words::<1>(address + HEADER + 8 * number)?[0]);
        Some(match header.kind {
            // Its own method may read it from a word.
            kind::BOOL..=kind::UINTPTR if header.is_declared => ANY.into(),
            kind::BOOL => "bool".into(),
            kind::INT..=kind::UINTPTR => "integer".into(),
            kind::FLOAT32 | kind::FLOAT64 => "number".into(),
            kind::STRING if header.is_declared => "word".into(),
            kind::STRING => "string".into(),
            kind::POINTER => self.shape(part(0)?, holder, depth + 1)?,
            // Bytes are base64, an address or raw JSON, as the type's own method decides.
            kind::ARRAY | kind::SLICE if self.header(part(0)?)?.kind == kind::UINT8 => {
                if header.kind == kind::ARRAY && header.size == 16 { "uuid" } else { ANY }.into()
            }
            kind::ARRAY | kind::SLICE => json!([self.shape(part(0)?, holder, depth + 1)?]),
            kind::MAP => match self.shape(part(1)?, holder, depth + 1)? {
                value if value == ANY => value,
                value => json!({EACH_KEY: value}),
            },
            kind::STRUCT => self.structure(address, format!("{holder}#{:08x}", header.hash), depth)?,
            _ => ANY.into(),
        })
    }

    fn structure(&mut self, address: u64, name: String, depth: usize) -> Option<Value> {
        if let Some(known) = self.known.get(&address) {
            return Some(known.clone());
        }
        let fields = self.fields(address)?;
        let is_tagged = fields.iter().any(|field| field.tag.as_ref().is_some_and(|tag| tag != "-"));
        self.known.insert(address, name.as_str().into());
        let shape = match &fields[..] {
            [wall, ext, _] if wall.name == "wall" && ext.name == "ext" => "time".into(),
            // It wraps one value, as `Timestamp` and `NullableString` do.
            [only] if !is_tagged && only.is_embedded => self.inner(only, &only.name, depth),
            [first, ..] if !is_tagged && first.name == "value" => self.inner(first, &first.name, depth),
            // Its own method decodes it, in a way that its fields do not show.
            _ if !is_tagged && depth > 1 && fields.iter().all(|field| !field.is_embedded) => ANY.into(),
            _ => {
                let object = self.object(&fields, depth);
                self.types.insert(name.clone(), object);
                name.into()
            }
        };
        self.known.insert(address, Value::clone(&shape));
        Some(shape)
    }

    fn inner(&mut self, field: &GoField, name: &str, depth: usize) -> Value {
        self.shape(field.type_address, name, depth + 1).unwrap_or(ANY.into())
    }

    fn object(&mut self, fields: &[GoField], depth: usize) -> Value {
        let mut object = Map::new();
        for field in fields.iter().filter(|it| it.tag.as_deref() != Some("-")) {
            let (tagged, options) =
                (field.tagged(), field.tag.as_deref().unwrap_or_default().split(',').skip(1));
            if field.is_embedded && tagged.is_none() {
                let shape = self.inner(field, &field.name, depth);
                if let Some(Value::Object(promoted)) = shape.as_str().and_then(|name| self.types.get(name)) {
                    for (name, shape) in promoted {
                        object.entry(name).or_insert_with(|| shape.clone());
                    }
                    continue;
                }
            }
            if field.is_exported {
                let name = tagged.unwrap_or(&field.name);
                let shape = match self.inner(field, name, depth) {
                    shape if options.clone().all(|option| option != "string") || shape == "string" => shape,
                    shape if shape == "integer" || shape == "number" => "digits".into(),
                    _ => ANY.into(),
                };
                object.insert(name.into(), shape);
            }
        }
        object.into()
    }
}
