//! Characters that would act on a terminal, or that XML does not allow.

pub(crate) fn is_unsafe(character: char) -> bool {
    // These reorder the text around them, or are no characters at all.
    let is_special =
        matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
    is_special || (character.is_control() && !matches!(character, '\n' | '\t'))
}

/// The text with each such character spelt out, as in `\u{1b}`. A CRLF is a line's end.
pub(crate) fn escaped(text: &str) -> String {
    let mut shown = String::new();
    for character in text.replace("\r\n", "\n").chars() {
        if is_unsafe(character) {
            shown.extend(character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    shown
}
