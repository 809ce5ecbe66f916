//! Which sequences share a vector.

use super::MAX_LENGTH;
use super::kernel::memory::{Lease, Memory};
use crate::parallel::Workers;
use crate::sequence::Base;
use crate::{Refusal, Result};

/// What a cell costs with one sequence along the lanes, relative to one across them.
const ALONG_COST: usize = 2;

#[derive(Debug, thiserror::Error)]
#[error("sequence {index} has {length} nt; folding is limited to {MAX_LENGTH} nt")]
struct TooLong {
    index: usize,
    length: usize,
}

impl Refusal for TooLong {}

/// Refuses a sequence that is too long to fold.
pub fn check_lengths(sequences: &[&[Base]]) -> Result<()> {
    match sequences.iter().position(|bases| bases.len() > MAX_LENGTH) {
        None => Ok(()),
        Some(index) => Err(TooLong {
            index,
            length: sequences[index].len(),
        }
        .into()),
    }
}

/// Calls `work` on groups of up to `lanes` sequences of like length up to `across_length`,
/// and on the others singly,
/// with their indices. Returns its results in the order of `sequences`.
pub fn in_groups<R: Send + Default>(
    sequences: &[&[Base]],
    lanes: usize,
    across_length: usize,
    workers: &Workers,
    work: impl Fn(&mut Memory, &[&[Base]], &[usize]) -> Result<Vec<R>> + Sync,
) -> Result<Vec<R>> {
    check_lengths(sequences)?;
    let len = |&index: &usize| sequences[index].len();
    // Longest first, so that threads finish together.
    let mut order: Vec<usize> = (0..sequences.len()).collect();
    order.sort_by_key(|index| std::cmp::Reverse(len(index)));
    let (mut groups, mut rest) = (Vec::new(), &order[..]);
    while let Some(longest) = rest.first().map(len) {
        let group = &rest[..lanes.min(rest.len())];
        let cells: usize = group.iter().map(|index| len(index).pow(2)).sum();
        let across = longest <= across_length && ALONG_COST * cells >= lanes * longest.pow(2);
        let (group, later) = rest.split_at(if across { group.len() } else { 1 });
        groups.push(group);
        rest = later;
    }
    let results = workers.map(groups.iter(), Lease::default, |memory, indices| {
        let group: Vec<_> = indices.iter().map(|&index| sequences[index]).collect();
        work(memory, &group, indices)
    })?;
    let mut ordered: Vec<R> = sequences.iter().map(|_| R::default()).collect();
    for (&index, result) in order.iter().zip(results.into_iter().flatten()) {
        ordered[index] = result;
    }
    Ok(ordered)
}
