//! The two strands of a genome.

use std::ops::Range;

use super::{Base, complement, encode_valid};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Strand {
    Forward,
    Reverse,
}

impl Strand {
    pub const BOTH: [Self; 2] = [Self::Forward, Self::Reverse];

    /// The bases of this strand, 5' to 3', from valid letters of the forward one.
    pub fn read(self, letters: &[u8]) -> Vec<Base> {
        let bases = letters.iter().map(|&letter| encode_valid(letter));
        match self {
            Self::Forward => bases.collect(),
            Self::Reverse => bases.rev().map(complement).collect(),
        }
    }

    /// Where a `range` of this strand of `stretch` lies along the forward strand.
    pub fn place(self, range: &Range<usize>, stretch: &Range<usize>) -> Range<usize> {
        match self {
            Self::Forward => stretch.start + range.start..stretch.start + range.end,
            Self::Reverse => stretch.end - range.end..stretch.end - range.start,
        }
    }
}
