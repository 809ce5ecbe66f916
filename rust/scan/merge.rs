//! One hit for each hairpin on each strand. The two strands compete only through their scores.
//!
//! Taking the best call, dropping its rivals and repeating would let a chain of overlaps carry a
//! decision any distance, and then chunks could not be scanned apart. So it stops after a fixed
//! number of rounds. A call is only ever dropped for a better one, which makes the hits above a
//! score the same whatever lower score the scan began from.

use std::cmp::Ordering;

use super::Hit;
use crate::sequence::Strand;

const ROUNDS: usize = 2;

/// How many overlaps away a call can decide another's fate: two a round, less the last.
pub const REACH: usize = 2 * ROUNDS - 1;

/// The calls that stand, sorted by start, end and strand.
pub fn merge(mut calls: Vec<Hit>) -> Vec<Hit> {
    calls.sort_by_key(|call| (call.span.start, call.span.end, call.strand));
    let same = Vec::from_iter(rivals(&calls));

    let mut open = vec![true; calls.len()];
    let mut kept = vec![false; calls.len()];
    for _ in 0..ROUNDS {
        let mut wins = open.clone();
        for &(better, worse) in &same {
            wins[worse] &= !open[better];
        }
        for &(better, worse) in &same {
            open[worse] &= !wins[better];
        }
        for index in (0..calls.len()).filter(|&index| wins[index]) {
            (kept[index], open[index]) = (true, false);
        }
    }

    let standing = calls.into_iter().zip(kept).filter(|(_, kept)| *kept);
    standing.map(|(call, _)| call).collect()
}

/// The pairs of sorted calls on one strand that share more than half of the shorter one, the better first.
fn rivals(calls: &[Hit]) -> impl Iterator<Item = (usize, usize)> {
    calls.iter().enumerate().flat_map(move |(i, a)| {
        let later = calls.iter().enumerate().skip(i + 1);
        later
            .take_while(|(_, b)| b.span.start < a.span.end)
            .filter(|(_, b)| {
                let shared = a.span.end.min(b.span.end) - b.span.start;
                a.strand == b.strand && 2 * shared > a.span.len().min(b.span.len())
            })
            .map(move |(j, b)| if rank(a, b).is_le() { (i, j) } else { (j, i) })
    })
}

/// Best first. Ties go to the 5' call, which is the same call in the reverse complement.
fn rank(a: &Hit, b: &Hit) -> Ordering {
    b.score.total_cmp(&a.score).then(match a.strand {
        Strand::Forward => (a.span.start, a.span.end).cmp(&(b.span.start, b.span.end)),
        Strand::Reverse => (b.span.end, b.span.start).cmp(&(a.span.end, a.span.start)),
    })
}
