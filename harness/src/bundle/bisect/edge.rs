//! Finds where a run of bad releases ends, with few tries, when some releases cannot be tried.

use serde::Serialize;

use crate::base::error::Result;

/// How many more releases that cannot run are put up with, once one stands right at the edge.
const PATIENCE: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Bad,
    Good,
    Skipped,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(["bad", "good", "skipped"][*self as usize])
    }
}

/// Positions count from 0, which is known to be bad.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Edge {
    pub last_bad: usize,
    pub first_good: Option<usize>,
}

pub(super) fn find(length: usize, mut judge: impl FnMut(usize) -> Result<Verdict>) -> Result<Edge> {
    let (mut edge, mut skipped, mut patience) =
        (Edge { last_bad: 0, first_good: None }, Vec::new(), PATIENCE);
    loop {
        // Releases that cannot run come in long rows, so the stretch nearest to the bad ones is searched first.
        let open =
            (edge.last_bad + 1..edge.first_good.unwrap_or(length)).skip_while(|at| skipped.contains(at));
        let stretch: Vec<usize> = open.take_while(|at| !skipped.contains(at)).collect();
        let Some(&middle) = stretch.get(stretch.len() / 2) else { return Ok(edge) };
        let is_blocked = stretch[0] > edge.last_bad + 1;
        if is_blocked && patience == 0 {
            return Ok(edge);
        }
        match judge(middle)? {
            Verdict::Bad => edge.last_bad = middle,
            Verdict::Good => edge.first_good = Some(middle),
            Verdict::Skipped => {
                skipped.push(middle);
                patience -= usize::from(is_blocked);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `line` has a `b`, `g` or `s` for each release. Gives the edge and the number of tries.
    fn search(line: &str) -> (usize, Option<usize>, usize) {
        let mut tries = 0;
        let edge = find(line.len(), |at| {
            tries += 1;
            Ok([Verdict::Bad, Verdict::Good, Verdict::Skipped]["bgs".find(&line[at..=at]).unwrap()])
        });
        edge.map(|edge| (edge.last_bad, edge.first_good, tries)).unwrap()
    }

    #[test]
    fn any_edge_among_128_releases_takes_seven_tries() {
        for bad in 1..=128 {
            let found = search(&format!("{:g<128}", "b".repeat(bad)));
            assert_eq!(found, (bad - 1, Some(bad).filter(|_| bad < 128), 7));
        }
    }

    #[test]
    fn a_release_that_cannot_run_is_stepped_over() {
        for at in 1..15 {
            let mut line = String::from("bbbbbbbbbggggggg");
            line.replace_range(at..=at, "s");
            let (last_bad, first_good, _) = search(&line);
            assert_eq!((Some(last_bad), first_good), (line.rfind('b'), line.find('g')), "{line}");
        }
    }

    #[test]
    fn a_long_row_of_releases_that_cannot_run_is_not_tried_one_by_one() {
        assert_eq!(search(&format!("{:s<128}", "bbbbb")), (4, None, 7 + PATIENCE));
    }
}
