//! Which parts of a piece of sequence need scanning, and which hits it answers for.

use std::ops::{AddAssign, Range};

use crate::sequence::{N, encode_valid};
use crate::{Refusal, Result};

#[derive(Debug, thiserror::Error)]
#[error("a range lies outside its piece")]
pub struct OutsidePiece;

impl Refusal for OutsidePiece {}

/// This many ambiguous bases in a row are a gap in the assembly, which no hairpin crosses.
pub const MIN_GAP: usize = 10;

/// Part of a sequence, with its margins.
pub struct Piece<'a> {
    pub(super) letters: &'a [u8],
    own: Range<usize>,
    wanted: Vec<Range<usize>>,
}

/// The unambiguous bases that were searched, and how many of them are in lower case.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    pub bases: usize,
    pub masked: usize,
}

impl AddAssign for Coverage {
    fn add_assign(&mut self, other: Self) {
        self.bases += other.bases;
        self.masked += other.masked;
    }
}

impl<'a> Piece<'a> {
    /// It answers for hits that start in `own` and lie within one of `wanted`, which are sorted
    /// and disjoint, and each touch `own`.
    pub fn new(letters: &'a [u8], own: Range<usize>, wanted: Vec<Range<usize>>) -> Result<Self> {
        let fits = |range: &Range<usize>| range.start <= range.end && range.end <= letters.len();
        let touches = |range: &Range<usize>| range.start < own.end && own.start < range.end;
        if !fits(&own) || !wanted.iter().all(|range| fits(range) && touches(range)) {
            return Err(OutsidePiece.into());
        }
        Ok(Self {
            letters,
            own,
            wanted,
        })
    }

    pub fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::default();
        for &letter in self.starts().flat_map(|range| &self.letters[range]) {
            let counts = encode_valid(letter) != N;
            coverage.bases += usize::from(counts);
            coverage.masked += usize::from(counts & letter.is_ascii_lowercase());
        }
        coverage
    }

    pub(super) fn answers_for(&self, span: &Range<usize>) -> bool {
        let index = self.wanted.partition_point(|range| range.end < span.end);
        let holds = |range: &Range<usize>| range.start <= span.start;
        self.own.contains(&span.start) && self.wanted.get(index).is_some_and(holds)
    }

    /// Where the piece's hits can start.
    fn starts(&self) -> impl Iterator<Item = Range<usize>> {
        let own = &self.own;
        (self.wanted.iter()).map(|range| range.start.max(own.start)..range.end.min(own.end))
    }

    /// All within `margin` of a possible start, split at gaps and, if asked, at masked bases.
    pub(super) fn stretches(&self, margin: usize, skip_masked: bool) -> Vec<Range<usize>> {
        let mut windows: Vec<Range<usize>> = Vec::new();
        for starts in self.starts() {
            let start = starts.start.saturating_sub(margin);
            let end = (starts.end + margin).min(self.letters.len());
            match windows.last_mut() {
                Some(last) if start <= last.end => last.end = end,
                _ => windows.push(start..end),
            }
        }
        let mut stretches = Vec::new();
        for window in windows {
            let mut current: Option<Range<usize>> = None;
            for at in window {
                let letter = self.letters[at];
                if skip_masked && letter.is_ascii_lowercase() {
                    stretches.extend(current.take());
                } else if encode_valid(letter) != N {
                    match &mut current {
                        Some(stretch) if at - stretch.end < MIN_GAP => stretch.end = at + 1,
                        _ => stretches.extend(current.replace(at..at + 1)),
                    }
                }
            }
            stretches.extend(current);
        }
        stretches
    }
}
