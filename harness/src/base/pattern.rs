//! Strings that match a regular expression.

use regex_syntax::hir::{Class, Hir, HirKind};

/// No sample is made longer, whatever is asked for.
pub(crate) const LONGEST: usize = 2048;

/// A short string that matches, with at least `least` characters if the pattern allows.
/// Where it has a choice of characters, it takes those of `liked` in turn.
pub(crate) fn sample(pattern: &str, least: usize, liked: &[char]) -> Option<String> {
    let hir = regex_syntax::parse(pattern).ok()?;
    let mut text = String::new();
    write(&hir, &mut least.saturating_sub(hir.properties().minimum_len()?), liked, &mut text);
    (!text.is_empty() && text.len() <= LONGEST).then_some(text)
}

/// `spare` is how many characters the repetitions are still to add.
fn write(hir: &Hir, spare: &mut usize, liked: &[char], text: &mut String) {
    match hir.kind() {
        HirKind::Literal(literal) => *text += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |it: &char| class.iter().any(|range| (range.start()..=range.end()).contains(it));
            let in_turn = liked.iter().cycle().skip(text.len()).take(liked.len()).copied();
            text.extend(
                in_turn.chain("a1A".chars()).find(holds).or(class.iter().next().map(|range| range.start())),
            );
        }
        HirKind::Repetition(repetition) => {
            let room = repetition.max.map_or(usize::MAX, |most| (most - repetition.min) as usize);
            // An empty string is seldom what a pattern is after.
            let is_wanted = repetition.min == 0 && room > 1 && text.is_empty();
            let added = (*spare).max(is_wanted.into()).min(room);
            *spare = spare.saturating_sub(added);
            for _ in 0..added.saturating_add(repetition.min as usize) {
                let before = text.len();
                write(&repetition.sub, spare, liked, text);
                if text.len() == before || text.len() > LONGEST {
                    break;
                }
            }
        }
        HirKind::Capture(group) => write(&group.sub, spare, liked, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write(part, spare, liked, text)),
        HirKind::Alternation(choices) => {
            let filled = choices.iter().find(|it| it.properties().minimum_len() > Some(0));
            write(filled.unwrap_or(&choices[0]), spare, liked, text);
        }
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
    }
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;

    #[test]
    fn a_sample_matches_its_pattern_and_is_long_enough() {
        for pattern in
            [r"^[\w+=,.@-]+$", r"^$|^arn:aws(-[a-z]+)*:kms:.*", r"^\p{L}[^ ]{2,20}/x?$", "[0-9a-z]*"]
        {
            let text = sample(pattern, 12, &[]).unwrap();
            assert!(Regex::new(pattern).unwrap().is_match(&text) && text.len() >= 12, "{pattern}: {text}");
        }
        assert_eq!(sample("(a{1000}){1000}", 0, &[]), None);
        assert_eq!(sample("a+", usize::MAX, &[]), None);
        assert_eq!(sample("b((((a?){1000}){1000}){1000}){1000}", 0, &[]).unwrap(), "b");
    }
}
