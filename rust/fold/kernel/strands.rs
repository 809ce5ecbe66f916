//! The sequences of one kernel run, padded and coded for table look-ups.

use std::sync::LazyLock;

use super::terms::{CONTEXTS, Context};
use crate::fold::energy::EDGE;
use crate::fold::turner2004::FREE_ENERGY;
use crate::sequence::Base;

/// Padding before each sequence, for contexts that reach back.
const BEFORE: usize = 8;
/// Padding after each, for the cells of a strip that lie past its end.
const BETWEEN: usize = 16;
/// Padding after the last, for vectors and look-ups that run on.
const AFTER: usize = 256;

/// The spans of the pairs that can close a special hairpin loop.
pub const SPECIAL_SPANS: std::ops::RangeInclusive<usize> = 4..=7;

/// Whether a special hairpin loop starts with these five bases, packed two bits each.
static SPECIAL_STARTS: LazyLock<[bool; 1024]> = LazyLock::new(|| {
    let mut starts = [false; 1024];
    for (bases, _) in &FREE_ENERGY.special_hairpins {
        starts[bases[..5]
            .iter()
            .fold(0, |code, &base| code << 2 | base as usize)] = true;
    }
    starts
});

#[derive(Default)]
pub struct Strands {
    /// The length of the longest sequence.
    pub len: usize,
    /// Whether any base is N.
    pub ambiguous: bool,
    /// By column: 1 within a sequence, 0 past its end.
    pub within: Vec<i8>,
    /// By span and column: a special hairpin loop's energy in 0.1 kcal/mol, or 0.
    pub special: [Vec<i8>; 4],
    bases: Vec<Base>,
    pitch: usize,
    /// By context and position: the code as a cell's `i`, and as its `j`.
    pub rows: [Vec<u16>; CONTEXTS.len()],
    pub entries: [Vec<u8>; CONTEXTS.len()],
}

impl Strands {
    /// Takes up to `interleaved` sequences.
    #[inline(always)]
    pub fn load(&mut self, sequences: &[&[Base]], interleaved: usize) {
        self.len = sequences.iter().map(|bases| bases.len()).max().unwrap_or(0);
        self.pitch = BEFORE + self.len + BETWEEN;
        refill(&mut self.bases, interleaved * self.pitch + AFTER, EDGE);
        let columns = self.len * interleaved + AFTER;
        refill(&mut self.within, columns, 0);
        self.special
            .iter_mut()
            .for_each(|energies| refill(energies, columns, 0));
        self.ambiguous = false;
        for (lane, bases) in sequences.iter().enumerate() {
            let start = self.at(lane, 0);
            self.bases[start..][..bases.len()].copy_from_slice(bases);
            self.ambiguous |= bases.iter().fold(0, |seen, base| seen | base) > 3;
            let mut recent = 0;
            for (i, &base) in bases.iter().enumerate() {
                self.within[i * interleaved + lane] = 1;
                recent = (recent << 2 | base as usize & 3) & 1023;
                if SPECIAL_STARTS[recent] && i >= 4 {
                    self.mark_special(&bases[i - 4..], (i - 4) * interleaved + lane);
                }
            }
        }
    }

    fn mark_special(&mut self, bases: &[Base], column: usize) {
        for (letters, energy) in &FREE_ENERGY.special_hairpins {
            if letters.len() <= bases.len() && letters.iter().zip(bases).all(|(a, b)| a == b) {
                self.special[letters.len() - 1 - SPECIAL_SPANS.start()][column] =
                    (energy / 10) as i8;
            }
        }
    }

    /// Codes every position for a pass that looks for loops inside pairs, or outside them.
    #[inline(always)]
    pub fn code<const OUTWARD: bool>(&mut self) {
        self.code_context::<OUTWARD>(Context::Own);
        self.code_context::<OUTWARD>(Context::Behind);
        self.code_context::<OUTWARD>(Context::Ahead1);
        self.code_context::<OUTWARD>(Context::Ahead2);
        self.code_context::<OUTWARD>(Context::Ahead3);
    }

    #[inline(always)]
    fn code_context<const OUTWARD: bool>(&mut self, context: Context) {
        let (rows, entries) = (
            &mut self.rows[context as usize],
            &mut self.entries[context as usize],
        );
        rows.resize(self.bases.len(), 0);
        entries.resize(self.bases.len(), 0);
        let rises = OUTWARD == (context == Context::Behind);
        let len = self.bases.len() - 6;
        let shifted = |by: usize| &self.bases[by..][..len];
        let [b0, b1, b2, b3, b4, b5, b6] = std::array::from_fn(shifted);
        let (rows, entries) = (&mut rows[3..][..len], &mut entries[3..][..len]);
        for at in 0..len {
            let (up, down) = (
                [b3[at], b4[at], b5[at], b6[at]],
                [b3[at], b2[at], b1[at], b0[at]],
            );
            let (from_i, from_j) = if rises { (up, down) } else { (down, up) };
            (rows[at], entries[at]) = (context.row(from_i), context.entry(from_j));
        }
    }

    /// Where a sequence's position is in `rows` and `entries`.
    #[inline(always)]
    pub fn at(&self, sequence: usize, position: usize) -> usize {
        sequence * self.pitch + BEFORE + position
    }
}

fn refill<T: Copy>(values: &mut Vec<T>, len: usize, value: T) {
    values.clear();
    values.resize(len, value);
}
