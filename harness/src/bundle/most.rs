//! Makes as many of some changes as a finding survives. It has no limit in time, because whatever is left undone shows.

use std::collections::BTreeSet;

use crate::base::error::Result;

pub(super) enum Attempt {
    Holds,
    /// With what the run complained of.
    Fails(String),
}

type Evaluator<'a, T> = dyn FnMut(&BTreeSet<T>) -> Result<Attempt> + 'a;

/// Tries all the changes at once, and then ever smaller groups. `is_named` says whether a complaint points to a change.
/// `None` if the finding does not come even with no change.
pub(super) fn most<T: Ord + Clone>(
    changes: Vec<T>,
    attempt: &mut Evaluator<T>,
    is_named: &dyn Fn(&T, &str) -> bool,
) -> Result<Option<BTreeSet<T>>> {
    let mut search = Search { attempt, is_named, made: BTreeSet::new() };
    if let Attempt::Fails(complaint) = search.try_together(&changes)? {
        if matches!(search.try_together(&[])?, Attempt::Fails(_)) {
            return Ok(None);
        }
        search.divide(changes, &complaint)?;
    }
    Ok(Some(search.made))
}

struct Search<'a, 'b, T> {
    attempt: &'a mut Evaluator<'b, T>,
    is_named: &'a dyn Fn(&T, &str) -> bool,
    made: BTreeSet<T>,
}

impl<T: Ord + Clone> Search<'_, '_, T> {
    fn try_together(&mut self, changes: &[T]) -> Result<Attempt> {
        let all = self.made.iter().chain(changes).cloned().collect();
        let attempt = (self.attempt)(&all)?;
        if let Attempt::Holds = attempt {
            self.made = all;
        }
        Ok(attempt)
    }

    /// `changes` have failed together, with this complaint.
    fn divide(&mut self, changes: Vec<T>, complaint: &str) -> Result<()> {
        if changes.len() < 2 {
            return Ok(());
        }
        let (mut second, mut first): (Vec<T>, Vec<T>) =
            changes.into_iter().partition(|change| (self.is_named)(change, complaint));
        if first.is_empty() || second.is_empty() {
            first.append(&mut second);
            second = first.split_off(first.len() / 2);
        }
        let Attempt::Fails(of_first) = self.try_together(&first)? else {
            return self.divide(second, complaint);
        };
        self.divide(first, &of_first)?;
        match self.try_together(&second)? {
            Attempt::Holds => Ok(()),
            Attempt::Fails(of_second) => self.divide(second, &of_second),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is left undone, and how many runs that took.
    fn search(needed: &[u32], names_them: bool) -> (Vec<u32>, u32) {
        let mut runs = 0;
        let mut attempt = |made: &BTreeSet<u32>| {
            runs += 1;
            Ok(needed
                .iter()
                .find(|it| made.contains(it))
                .map_or(Attempt::Holds, |it| Attempt::Fails(it.to_string())))
        };
        let is_named = |change: &u32, complaint: &str| names_them && complaint == change.to_string();
        let made = most((0..1000).collect(), &mut attempt, &is_named).unwrap().unwrap();
        ((0..1000).filter(|it| !made.contains(it)).collect(), runs)
    }

    #[test]
    fn only_what_is_needed_is_left_and_a_complaint_that_names_it_saves_runs() {
        assert_eq!(search(&[], false), (vec![], 1));
        let (blind, guided) = (search(&[3, 500, 999], false), search(&[3, 500, 999], true));
        assert_eq!((&blind.0[..], &guided.0[..]), (&[3, 500, 999][..], &[3, 500, 999][..]));
        assert!(guided.1 <= 7 && blind.1 <= 50, "{guided:?} {blind:?}");
    }

    #[test]
    fn a_finding_that_never_comes_costs_two_runs() {
        let mut runs = 0;
        let mut attempt = |_: &BTreeSet<u32>| {
            runs += 1;
            Ok(Attempt::Fails(String::new()))
        };
        assert!(most(vec![1, 2, 3], &mut attempt, &|_, _| false).unwrap().is_none());
        assert_eq!(runs, 2);
    }
}
