//! Keeps text that came from a provider or a user from acting as anything but text.

use crate::base::text::{escaped, is_unsafe};

/// One line for a terminal: control characters are shown, not obeyed, and a long line is cut.
pub(crate) fn line(text: &str, most: usize) -> String {
    let mut shown = String::new();
    for (count, character) in text.chars().enumerate() {
        match character {
            _ if count == most => return shown + "…",
            '\n' | '\t' => shown.push(' '),
            _ if is_unsafe(character) => shown.extend(character.escape_unicode()),
            _ => shown.push(character),
        }
    }
    shown
}

/// Like [`line`], but it keeps line breaks and tabs, and cuts nothing.
pub(crate) fn lines(text: &str) -> String {
    Vec::from_iter(text.lines().map(escaped)).join("\n")
}

/// One word for a POSIX shell.
pub(crate) fn shell_word(word: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_./=:@+,".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escape_sequence_is_shown_and_not_obeyed() {
        assert_eq!(line("a\x1b[2J\rb", 80), r"a\u{1b}[2J\u{d}b");
        assert_eq!(line("été!", 3), "été…");
    }

    #[test]
    fn a_folder_with_a_quote_or_a_space_is_one_shell_word() {
        assert_eq!(shell_word("it's here"), r"'it'\''s here'");
        assert_eq!(shell_word("scenarios/eks"), "scenarios/eks");
    }
}
