//! Replaces all that the user wrote by neutral literals of the same form, and restores only what the finding needs.

mod documents;
mod literals;
#[cfg(test)]
mod tests;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::most::{Attempt, most};
use crate::base::error::{Error, Result};
use crate::base::scratch::Scratch;
use crate::scenario::Scenario;
use literals::{Contents, Origin};
pub(super) use words::words_in;

/// Runs a scenario. The function that it gets turns stand-ins back into the user's words.
pub(super) type Run<'a> = dyn FnMut(&Scenario, &dyn Fn(&str) -> String) -> Result<Attempt> + 'a;

/// Writes the neutral scenario into the new folder `to`, and gives the lines of it that keep a word of the user's.
/// `None` if the scenario does not hold even as it is.
pub(super) fn neutralise(scenario: &Scenario, to: &Path, run: &mut Run) -> Result<Option<Vec<String>>> {
    let (contents, mut words) = (Contents::of(scenario)?, BTreeSet::new());
    contents.write(Scratch::new()?.path(), &mut |text, origin| {
        if origin == Origin::User {
            words.extend(words_in(text));
        }
        text.into()
    })?;
    let stand_ins = words::stand_ins(&words);
    let neutral = |text: &str, origin, replaced: &BTreeSet<String>| match origin {
        Origin::Needed => text.into(),
        _ => words::replace(text, &mut |word| stand_ins.get(replaced.get(word)?).cloned()),
    };
    let originals = BTreeMap::from_iter(stand_ins.iter().map(|(word, stand_in)| (stand_in.as_str(), word)));
    let original = |text: &str| words::replace(text, &mut |it| originals.get(it).copied().cloned());
    let mut attempt = |replaced: &BTreeSet<String>| {
        let folder = Scratch::new()?;
        contents.write(folder.path(), &mut |text, origin| neutral(text, origin, replaced))?;
        match Scenario::load(folder.path()) {
            Ok(candidate) => run(&candidate, &original),
            Err(error) => Ok(Attempt::Fails(error.to_string())),
        }
    };
    let is_named = |word: &String, complaint: &str| complaint.contains(&stand_ins[word]);
    let Some(replaced) = most(Vec::from_iter(words.clone()), &mut attempt, &is_named)? else {
        return Ok(None);
    };

    let mut kept = BTreeSet::new();
    let stays = |line: &&str| words_in(line).iter().any(|it| words.contains(it) && !replaced.contains(it));
    std::fs::create_dir_all(to).map_err(|cause| Error::of_writing(to, &cause))?;
    contents.write(to, &mut |text, origin| {
        let text = neutral(text, origin, &replaced);
        match origin {
            Origin::User => kept.extend(text.lines().filter(stays).map(|line| line.trim().to_string())),
            Origin::Needed => drop(kept.insert(text.clone())),
            Origin::Echo => {}
        }
        text
    })?;
    Ok(Some(kept.into_iter().collect()))
}
