//! The reads that lie on a short sequence.

use std::ops::Range;

use super::index::MATURE;
use super::placed::Placed;
use super::tag::{Fit, Tag};
use crate::sequence::{Base, Strand};

/// A distinct read at one place.
#[derive(Clone, Copy, Debug)]
pub struct Read {
    /// Its position in the index.
    pub tag: usize,
    /// The 5' end, as [`Tag::of_place`] takes it.
    pub at: usize,
    pub length: usize,
    pub count: u64,
    pub fit: Fit,
}

impl Read {
    /// Whether it is as long as a miRNA.
    pub fn is_mature(&self) -> bool {
        MATURE.contains(&self.length)
    }

    pub fn is_long(&self) -> bool {
        self.length > *MATURE.end()
    }
}

/// Reads in the order of their 5' ends.
#[derive(Default)]
pub struct Pile {
    pub sense: Vec<Read>,
    pub antisense: Vec<Read>,
}

impl Pile {
    /// The reads whose anchors begin within `starts`.
    pub fn new(placed: &Placed, bases: &[Base], starts: Range<usize>) -> Self {
        let (index, mut pile) = (&*placed.index, Self::default());
        index.walk(bases, starts, |anchor, at, strand| {
            let place = Tag::of_place(bases, at, strand);
            let reads = match strand {
                Strand::Forward => &mut pile.sense,
                Strand::Reverse => &mut pile.antisense,
            };
            reads.extend(placed.laid(anchor).filter_map(|tag| {
                let fit = index.tags[tag].fit(place)?;
                placed.allows(tag, fit.rank()).then(|| Read {
                    tag,
                    at,
                    length: index.tags[tag].length(),
                    count: index.totals[tag].into(),
                    fit,
                })
            }));
        });
        pile
    }

    /// The sense reads with their 5' end in `range`.
    pub fn starting(&self, range: Range<usize>) -> &[Read] {
        let first = |at| self.sense.partition_point(|read| read.at < at);
        &self.sense[first(range.start)..first(range.end.max(range.start))]
    }

    /// The sense reads that start within `slack` of `at`.
    pub fn near(&self, at: usize, slack: usize) -> &[Read] {
        self.starting(at.saturating_sub(slack)..at + slack + 1)
    }

    /// The sense reads with their middle in `range`.
    pub fn within(&self, range: Range<usize>) -> impl Iterator<Item = &Read> + Clone {
        let near = self.starting(range.start.saturating_sub(Tag::MAX)..range.end);
        (near.iter()).filter(move |read| range.contains(&(read.at + read.length / 2)))
    }

    /// The stack with the most reads of a miRNA's length among those that start in `range`, as far
    /// as most of them follow the genome. Of equal ones, the first.
    pub fn highest(&self, range: Range<usize>) -> Option<Range<usize>> {
        let height = |reads: &&[Read]| total(reads.iter().filter(|read| read.is_mature()));
        let stacks = self.starting(range).chunk_by(|a, b| a.at == b.at);
        let top = stacks
            .rev()
            .max_by_key(height)
            .filter(|top| height(top) > 0)?;
        let mut ends = [0; Tag::MAX + 1];
        for read in top.iter().filter(|read| read.is_mature()) {
            ends[usize::from(read.fit.templated)] += read.count;
        }
        let length = (0..ends.len()).max_by_key(|&length| ends[length])?;
        Some(top[0].at..top[0].at + length)
    }
}

pub fn total<'a>(reads: impl IntoIterator<Item = &'a Read>) -> u64 {
    reads.into_iter().map(|read| read.count).sum()
}
