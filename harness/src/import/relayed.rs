//! What a provider writes to standard error once it serves. The CLI logs that as "unexpected data", in pieces.

use super::dumps::message_start;
use super::fields;
use super::records::{LONGEST, Record};

/// A whole piece has 1,024 bytes, less the white space that the log drops. A shorter one ends a message.
const WHOLE_PIECE: usize = 960;

#[derive(Default)]
pub(super) struct Relayed(String);

impl Relayed {
    /// The text that `record` completes, which is empty if it completes none.
    pub fn read(&mut self, record: &Record) -> String {
        let fields =
            if record.fields.is_empty() { fields::parse(&record.text) } else { record.fields.clone() };
        let Some((_, piece)) = fields.iter().find(|(name, _)| name.ends_with(":stderr")) else {
            return String::new();
        };
        if !self.0.is_empty() && message_start(piece).is_some() {
            self.0.push('\n');
        }
        self.0.push_str(&piece.replace("\r\n", "\n"));
        if piece.len() < WHOLE_PIECE || self.0.len() > LONGEST { self.finish() } else { String::new() }
    }

    pub fn finish(&mut self) -> String {
        std::mem::take(&mut self.0)
    }
}
