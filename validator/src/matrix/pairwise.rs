//! A small set of combinations in which every two values of different axes meet, unless exclusions keep them apart.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::Matrix;
use crate::limits;

/// Exclusions can make the search for one combination exponential.
const DEAD_ENDS: usize = 100_000;

/// An axis and one of its values.
type Pick = (usize, usize);

struct Search<'m> {
    matrix: &'m Matrix<'m>,
    met: HashSet<[Pick; 2]>,
    dead_ends: usize,
}

/// `None` past the limits. Greedy, so the same matrix always gives the same set.
pub(super) fn covering(matrix: &Matrix) -> Option<Vec<Vec<usize>>> {
    let sizes: Vec<_> = matrix.axes.iter().map(|axis| axis.values.len()).collect();
    let mut axis_pairs: Vec<_> =
        (0..sizes.len()).flat_map(|second| (0..second).map(move |first| (first, second))).collect();
    // The largest two decide how many combinations there are, and the others fit in among theirs.
    axis_pairs.sort_by_key(|&(first, second)| Reverse(sizes[first] * sizes[second]));
    let (mut search, mut rows) = (Search { matrix, met: HashSet::new(), dead_ends: 0 }, Vec::new());
    for (first, second) in axis_pairs {
        for (one, other) in (0..sizes[first]).flat_map(|one| (0..sizes[second]).map(move |other| (one, other))) {
            if search.met.contains(&[(first, one), (second, other)]) {
                continue;
            }
            let mut row = vec![None; sizes.len()];
            (row[first], row[second]) = (Some(one), Some(other));
            if search.complete(&mut row) {
                let picks: Vec<_> = row.into_iter().flatten().enumerate().collect();
                search.met.extend(
                    picks.iter().flat_map(|&later| picks[..later.0].iter().map(move |&earlier| [earlier, later])),
                );
                rows.push(picks.into_iter().map(|(_, value)| value).collect());
            }
            if rows.len() > limits::CASES || search.dead_ends > DEAD_ENDS {
                return None;
            }
        }
    }
    rows.sort();
    Some(rows)
}

impl Search<'_> {
    /// Fills the open axes, each with the value that meets the most for the first time.
    fn complete(&mut self, row: &mut [Option<usize>]) -> bool {
        if self.dead_ends > DEAD_ENDS || self.matrix.excludes(|axis| row[axis]) {
            self.dead_ends += 1;
            return false;
        }
        let Some(axis) = row.iter().position(Option::is_none) else { return true };
        let picks: Vec<_> = row.iter().enumerate().filter_map(|(other, value)| Some((other, (*value)?))).collect();
        let (size, turn) = (self.matrix.axes[axis].values.len(), picks.iter().map(|(_, value)| value).sum::<usize>());
        // Among equals the values take turns, as in a Latin square.
        let mut values: Vec<_> = (0..size).map(|value| (value + turn) % size).collect();
        values.sort_by_cached_key(|&value| {
            picks.iter().filter(|&&pick| self.met.contains(&[pick.min((axis, value)), pick.max((axis, value))])).count()
        });
        for value in values {
            row[axis] = Some(value);
            if self.complete(row) {
                return true;
            }
        }
        row[axis] = None;
        false
    }
}
