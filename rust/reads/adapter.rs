//! Where a 3' adapter starts in a read.
//!
//! The rules are cutadapt's defaults (Martin 2011): one error in ten bases, indels among them, and
//! at the read's end as few as three bases of the adapter.

use memchr::memmem::Finder;

use crate::sequence::{Base, N};

const MIN_OVERLAP: usize = 3;
const BASES_PER_ERROR: usize = 10;
/// The first bases of the adapter, which most reads hold without an error.
const SEED: usize = 10;

pub struct Adapter {
    bases: Vec<Base>,
    seed: Finder<'static>,
    /// For each base, a bit for each position, from the adapter's end, that it matches.
    matches: [u64; N as usize + 1],
}

impl Adapter {
    pub const MAX_LENGTH: usize = 64;

    /// Takes 1 to [`Self::MAX_LENGTH`] bases other than N.
    pub fn new(bases: &[Base]) -> Self {
        let mut matches = [0; _];
        for (at, &base) in bases.iter().rev().enumerate() {
            matches[usize::from(base)] |= 1 << at;
        }
        Self {
            bases: bases.to_vec(),
            seed: Finder::new(&bases[..bases.len().min(SEED)]).into_owned(),
            matches,
        }
    }

    pub fn length(&self) -> usize {
        self.bases.len()
    }

    #[inline]
    pub fn find(&self, read: &[Base]) -> Option<usize> {
        let seeded = self.seed.find(read).filter(|&start| {
            let overlap = self.bases.len().min(read.len() - start);
            self.mismatches(&read[start..]) <= overlap / BASES_PER_ERROR
        });
        seeded.or_else(|| self.align(read))
    }

    #[inline]
    fn mismatches(&self, rest: &[Base]) -> usize {
        let pairs = rest.iter().zip(&self.bases);
        usize::from(pairs.map(|(a, b)| u8::from(a != b)).sum::<u8>())
    }

    /// Myers' (1999) bit-parallel edit distance, run from the 3' ends so that each step gives the
    /// errors of a match that starts there. A first column of zeros lets the adapter overhang.
    fn align(&self, read: &[Base]) -> Option<usize> {
        let top = self.bases.len() - 1;
        let (mut up, mut down, mut errors) = (0u64, 0u64, 0usize);
        let mut best: Option<Match> = None;
        for (start, &base) in read.iter().enumerate().rev() {
            let equal = self.matches[usize::from(base)];
            let level = ((equal & up).wrapping_add(up) ^ up) | equal | down;
            let (rises, falls) = (down | !(level | up), up & level);
            errors = errors + (rises >> top & 1) as usize - (falls >> top & 1) as usize;
            (up, down) = (falls << 1 | !(level | rises << 1), rises << 1 & level);
            let overlap = self.bases.len().min(read.len() - start);
            if errors * BASES_PER_ERROR <= overlap && overlap >= MIN_OVERLAP {
                let found = Match {
                    start,
                    overlap,
                    errors,
                    gapped: self.mismatches(&read[start..]) > errors,
                };
                if best.is_none_or(|later| found.beats(&later)) {
                    best = Some(found);
                }
            }
        }
        best.map(|found| found.start)
    }
}

#[derive(Clone, Copy)]
struct Match {
    start: usize,
    overlap: usize,
    errors: usize,
    gapped: bool,
}

impl Match {
    fn beats(&self, later: &Self) -> bool {
        // Starts a few bases apart are two readings of one adapter.
        if later.start - self.start <= 2 * later.errors.max(self.errors) {
            return !self.gapped && self.errors <= later.errors || self.errors < later.errors;
        }
        self.overlap - 2 * self.errors >= later.overlap - 2 * later.errors
    }
}
