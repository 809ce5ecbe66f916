//! A stem-loop with the two arms that are cut out of it.

use std::ops::Range;

use super::{COUNT, DUPLEX, OVERHANG, Stem, geometry};
use crate::sequence::Base;

/// No arm is drawn shorter than this, where the stem has room.
pub const MIN_ARM: usize = 18;
/// Nor does a 5p arm reach farther than this to meet its partner's 5' end.
const MAX_ARM: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arm {
    FivePrime,
    ThreePrime,
}

/// A stem, its cuts and its arms, as positions in the sequence that the stem is laid over.
/// Drosha cuts before the 5p arm and after the 3p arm, and Dicer at their other ends.
#[derive(Clone, Debug)]
pub struct Precursor {
    pub stem: Stem,
    pub arm_5p: Range<usize>,
    pub arm_3p: Range<usize>,
}

impl Precursor {
    /// With the 5p arm at `cut`, and arms of about `arm_length`, which is at most [`DUPLEX`].
    pub fn cut_at(stem: Stem, cut: usize, arm_length: usize) -> Self {
        let Range { start, end } = stem.precursor(cut);
        let dicer_5p = (start + arm_length).min(end);
        let dicer_3p = stem.arm_3p(cut) + DUPLEX - arm_length;
        let dicer_3p = dicer_3p.min(end.saturating_sub(MIN_ARM)).max(dicer_5p);
        Self {
            stem,
            arm_5p: start..dicer_5p,
            arm_3p: dicer_3p..end,
        }
    }

    /// Moves Dicer's cut so that the 3p arm begins at `start`, which lies within the precursor.
    pub fn dice_at(&mut self, start: usize) {
        let (cut, end) = (self.arm_5p.start, self.stem.facing(start) + OVERHANG + 1);
        self.arm_5p.end = end.clamp(cut + MIN_ARM + 2, cut + MAX_ARM).min(start);
        self.arm_3p.start = start;
    }

    /// From the first base of the 5p arm to the last of the 3p arm.
    pub fn span(&self) -> Range<usize> {
        self.arm_5p.start..self.arm_3p.end
    }

    pub fn arm(&self, arm: Arm) -> Range<usize> {
        match arm {
            Arm::FivePrime => self.arm_5p.clone(),
            Arm::ThreePrime => self.arm_3p.clone(),
        }
    }

    /// The pairs of the whole stem, outermost first.
    pub fn pairs(&self) -> &[(usize, usize)] {
        self.stem.pairs()
    }

    pub fn geometry(&self, bases: &[Base]) -> [f32; COUNT] {
        geometry(bases, &self.stem, self.arm_5p.start)
    }
}
