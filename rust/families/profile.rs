//! What the members of a family look like in one clade.

use std::ops::{Range, RangeInclusive};

use crate::Refusal;
use crate::precursor::Arm;
use crate::sequence::Base;

/// Scores are log-odds against uniform bases, in eighths of a bit.
pub const UNITS_PER_BIT: f32 = 8.0;
/// Positions 2 to 8 of a mature miRNA.
pub const SEED: Range<usize> = 1..8;
pub const ARM_LENGTHS: RangeInclusive<usize> = 17..=28;
/// A longer loop keeps half of this at each end.
pub const MAX_LOOP: usize = 32;
/// The longest precursor, from the start of one arm to the end of the other.
pub const MAX_SPAN: usize = 1000;

/// The scores of A, C, G and U in one column.
pub type Scores = [i8; 4];

/// The columns are those of the mature, 5' to 3', and then the *rest*: the loop and the star, in
/// the order that one meets them on leaving the mature. For a 3p mature that is 3' to 5'.
#[derive(Clone, Debug)]
pub struct Profile {
    pub family: usize,
    /// The arm that is the mature.
    pub arm: Arm,
    pub columns: Vec<Scores>,
    pub mature_length: usize,
    pub star_length: usize,
    /// The length of the longest member.
    pub span: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("invalid family library: profile {0} does not fit together")]
pub struct InvalidProfile(pub usize);

impl Refusal for InvalidProfile {}

impl Profile {
    pub fn is_valid(&self) -> bool {
        let arms = [self.mature_length, self.star_length];
        arms.iter().all(|length| ARM_LENGTHS.contains(length))
            && (arms[0] + arms[1]..=arms[0] + arms[1] + MAX_LOOP).contains(&self.columns.len())
            && self.span <= MAX_SPAN
    }

    pub fn mature(&self) -> &[Scores] {
        &self.columns[..self.mature_length]
    }

    pub fn rest(&self) -> &[Scores] {
        &self.columns[self.mature_length..]
    }
}

/// The score of `bases` laid on `columns` without gaps. N scores nothing.
#[inline(always)]
pub fn score(columns: &[Scores], bases: &[Base]) -> i32 {
    // Shifting the base's score out of the four avoids a branch, and leaves 0 for N.
    let each = |(scores, &base): (&Scores, &Base)| {
        let packed = u64::from(u32::from_le_bytes(scores.map(i8::cast_unsigned)));
        i32::from((packed >> (8 * (base & 7))) as i8)
    };
    columns.iter().zip(bases).map(each).sum()
}

/// The likeliest base of a column.
pub fn consensus(scores: &Scores) -> Base {
    (0..4)
        .rev()
        .max_by_key(|&base| scores[usize::from(base)])
        .unwrap_or(0)
}

/// The score of the consensus itself.
pub fn best_score(columns: &[Scores]) -> i32 {
    let best = |scores: &Scores| i32::from(scores[usize::from(consensus(scores))]);
    columns.iter().map(best).sum()
}
