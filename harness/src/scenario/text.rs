//! Text files, however an editor or a shell saved them.

use std::fs;
use std::path::Path;

use crate::base::error::{Context, Error, Result};

pub(super) const MIB: u64 = 1 << 20;
const MAX_TEXT: u64 = 256 * MIB;

/// Reads UTF-8 or UTF-16, without any byte-order mark and with CRLF as LF.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    read_text_within(path, MAX_TEXT)
}

pub(crate) fn read_text_within(path: &Path, limit: u64) -> Result<String> {
    let name = path.display();
    let metadata = fs::metadata(path).or_input(format_args!("cannot read {name}"))?;
    if !metadata.is_file() {
        return Err(Error::input(format!("{name} is not a regular file")).remedy("name a text file"));
    }
    if metadata.len() > limit {
        return Err(Error::input(format!("{name} is larger than the limit of {} MiB", limit / MIB))
            .remedy("split it, or leave out what the scenario does not need"));
    }
    let bytes = fs::read(path).or_input(format_args!("cannot read {name}"))?;
    match decode(&bytes) {
        Some(text) => Ok(text.replace("\r\n", "\n")),
        None => {
            let error =
                Error::input(format!("{name} is neither UTF-8 nor UTF-16")).remedy("save it as UTF-8");
            let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            Err(error.at(name, &format!("{valid}\u{fffd}"), valid.len()..valid.len() + 3))
        }
    }
}

/// The text of a file that is not binary.
pub(crate) fn plain_text(bytes: &[u8]) -> Option<String> {
    decode(bytes).filter(|text| !text.contains('\0'))
}

/// The text of `bytes`, with its line ends as they are.
pub(crate) fn decode(bytes: &[u8]) -> Option<String> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let (pairs, rest) = bytes.as_chunks();
        let text: Option<String> =
            char::decode_utf16(pairs.iter().copied().map(unit)).map(Result::ok).collect();
        text.filter(|_| rest.is_empty())
    };
    // Without a mark, UTF-16 shows in the zero byte of its first character.
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => utf16(u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => utf16(u16::from_be_bytes)?,
        _ => str::from_utf8(bytes).ok()?.into(),
    };
    Some(text.trim_start_matches('\u{feff}').into())
}
