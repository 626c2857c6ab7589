//! Puts any text into Markdown, where it stays text.

use super::text::{self, line};

/// For running text or a table's cell.
pub(crate) fn escape(words: &str) -> String {
    let (mut escaped, mut previous) = (String::new(), ' ');
    let words = line(words, 2000);
    let mut rest = words.chars().peekable();
    while let Some(character) = rest.next() {
        let within_word = previous.is_alphanumeric() && rest.peek().is_some_and(|it| it.is_alphanumeric());
        match character {
            '_' if within_word => escaped.push('_'),
            '<' => escaped += "&lt;",
            '&' => escaped += "&amp;",
            // GitHub notifies whoever is mentioned, whatever the escape, unless the name is set apart.
            '@' => escaped += "@&#8288;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '>' | '|' | '#' | '~' | '$' => {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
        previous = character;
    }
    escaped
}

/// More backticks than `text` has in a row.
fn ticks(text: &str, least: usize) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// A code span, for anywhere but a table.
pub(crate) fn code(words: &str) -> String {
    let words = line(words, 2000);
    let (ticks, gap) = (ticks(&words, 1), if words.contains('`') || words.is_empty() { " " } else { "" });
    format!("{ticks}{gap}{words}{gap}{ticks}")
}

/// A code block, which nothing in `contents` can close.
pub(crate) fn fence(language: &str, contents: &str) -> String {
    let ticks = ticks(contents, 3);
    format!("{ticks}{language}\n{}\n{ticks}", text::lines(contents.trim_end()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_running_text_is_escaped() {
        assert_eq!(escape("<b>a_b _c_|[d](e)\n@f"), r"&lt;b\>a_b \_c\_\|\[d\](e) @&#8288;f");
    }

    #[test]
    fn backticks_close_neither_a_span_nor_a_block() {
        assert_eq!(code("a`b"), "`` a`b ``");
        assert_eq!(fence("text", "```\n\t\x1b[2J\n"), "````text\n```\n\t\\u{1b}[2J\n````");
    }
}
