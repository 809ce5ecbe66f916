//! The sequences of one kernel run, padded and coded for table look-ups.

use std::sync::LazyLock;

use super::terms::{CONTEXTS, Context};
use crate::fold::energy::{EDGE, MIN_SPAN};
use crate::fold::turner2004::{FREE, FREE_ENERGY};
use crate::sequence::{Base, U};

/// Positions of padding either side of each sequence: as far as a context, or a strip, reaches.
const PADDING: usize = 16;
/// Padding after the last, for vectors and look-ups that run on.
const RUN_ON: usize = 256;

/// The spans of the pairs that can close a special hairpin loop.
pub const SPECIAL_SPANS: std::ops::RangeInclusive<usize> = 4..=7;

/// In `Strands::special`, a loop whose ends add their usual mismatch.
pub const NOT_SPECIAL: i8 = i8::MAX;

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

/// `Strands::rows` and `Strands::entries`.
pub type Codes<'a> = ([&'a [u16]; CONTEXTS.len()], [&'a [u8]; CONTEXTS.len()]);

#[derive(Default)]
pub struct Strands {
    /// The length of the longest sequence.
    pub len: usize,
    /// Whether any base is N.
    pub ambiguous: bool,
    /// By span and column: what a hairpin loop adds to its size term, in 0.1 kcal/mol, if it is
    /// tabulated whole or is too short for a mismatch.
    pub special: [Vec<i8>; 4],
    /// By context and column: the code of a cell's `i`.
    pub rows: [Vec<u16>; CONTEXTS.len()],
    /// By context, one sequence after the other: the code of a cell's `j`.
    pub entries: [Vec<u8>; CONTEXTS.len()],
    interleaved: usize,
    /// The bases by column, and one sequence after the other, with `EDGE` as padding.
    by_column: Vec<Base>,
    in_turn: Vec<Base>,
}

impl Strands {
    /// Takes up to `interleaved` sequences, a power of two.
    #[inline(always)]
    pub fn load(&mut self, sequences: &[&[Base]], interleaved: usize) {
        self.len = sequences.iter().map(|bases| bases.len()).max().unwrap_or(0);
        self.interleaved = interleaved;
        let padded = (self.len + 2 * PADDING) * interleaved + RUN_ON;
        refill(&mut self.by_column, padded, EDGE);
        refill(&mut self.in_turn, padded, EDGE);
        self.special
            .iter_mut()
            .for_each(|energies| refill(energies, padded, NOT_SPECIAL));
        self.ambiguous = false;
        for (lane, bases) in sequences.iter().enumerate() {
            let start = PADDING + self.entry_of(lane);
            self.in_turn[start..][..bases.len()].copy_from_slice(bases);
            self.ambiguous |= bases.iter().fold(0, |seen, base| seen | base) > 3;
            let columns = self.by_column[PADDING * interleaved..].chunks_exact_mut(interleaved);
            for (position, &base) in columns.zip(*bases) {
                position[lane] = base;
            }
        }
        let firsts = &self.by_column[PADDING * interleaved..];
        let pairs = firsts.iter().zip(&firsts[MIN_SPAN * interleaved..]);
        for (ends, (&first, &last)) in self.special[0].iter_mut().zip(pairs) {
            // Of bases that pair, those with a U are weak.
            *ends = i8::from((first == U) | (last == U)) * (FREE.weak_end / 10) as i8;
        }
        let starts = &*SPECIAL_STARTS;
        for (lane, bases) in sequences.iter().enumerate() {
            let mut recent = 0;
            for (i, &base) in bases.iter().enumerate() {
                recent = (recent << 2 | base as usize & 3) & 1023;
                if starts[recent] && i >= 4 {
                    self.mark_special(&bases[i - 4..], (i - 4) * interleaved + lane);
                }
            }
        }
    }

    fn mark_special(&mut self, bases: &[Base], column: usize) {
        for (letters, energy) in &FREE_ENERGY.special_hairpins {
            if letters.len() <= bases.len() && letters.iter().zip(bases).all(|(a, b)| a == b) {
                self.special[letters.len() - 1 - SPECIAL_SPANS.start()][column] =
                    ((energy - FREE.hairpin(letters.len() - 2)) / 10) as i8;
            }
        }
    }

    /// The bases by column.
    #[inline(always)]
    pub fn bases(&self) -> &[i8] {
        bytemuck::cast_slice(&self.by_column[PADDING * self.interleaved..])
    }

    /// The codes of a single sequence, cut to one length so that one bounds check serves all.
    #[inline(always)]
    pub fn codes(&self) -> Codes<'_> {
        let (mut codes, len): (Codes, _) = (Default::default(), self.entries[0].len());
        for context in 0..CONTEXTS.len() {
            codes.0[context] = &self.rows[context][..len];
            codes.1[context] = &self.entries[context][..len];
        }
        codes
    }

    /// Where a column is in `entries`.
    #[inline(always)]
    pub fn entry_of(&self, column: usize) -> usize {
        let (sequence, position) = (
            column & (self.interleaved - 1),
            column >> self.interleaved.trailing_zeros(),
        );
        sequence * (self.len + 2 * PADDING) + position
    }

    /// Codes every position for a pass that looks for loops inside pairs, or outside them.
    #[inline(always)]
    pub fn code<const OUTWARD: bool>(&mut self) {
        macro_rules! code {
            ($($context:ident)*) => {$(
                let context = Context::$context;
                let step = if OUTWARD == (context == Context::Behind) { 1 } else { -1 };
                let (rows, entries) = (&mut self.rows[context as usize], &mut self.entries[context as usize]);
                code_windows(&self.by_column, step * self.interleaved as isize, rows, #[inline(always)] |bases| Context::$context.row(bases));
                code_windows(&self.in_turn, -step, entries, #[inline(always)] |bases| Context::$context.entry(bases));
            )*};
        }
        code!(Own Behind Ahead1 Ahead2 Ahead3);
    }
}

/// Codes the four bases `step` apart that start at each place after the leading padding.
#[inline(always)]
fn code_windows<T: Copy + Default>(
    bases: &[Base],
    step: isize,
    codes: &mut Vec<T>,
    code: impl Fn([Base; 4]) -> T,
) {
    let (first, len) = (
        PADDING * step.unsigned_abs(),
        bases.len() - (PADDING + 3) * step.unsigned_abs(),
    );
    codes.resize(len, T::default());
    let codes = &mut codes[..len];
    let a = &bases[first..][..len];
    let b = &bases[first.wrapping_add_signed(step)..][..len];
    let c = &bases[first.wrapping_add_signed(2 * step)..][..len];
    let d = &bases[first.wrapping_add_signed(3 * step)..][..len];
    for at in 0..len {
        codes[at] = code([a[at], b[at], c[at], d[at]]);
    }
}

fn refill<T: Copy>(values: &mut Vec<T>, len: usize, value: T) {
    values.clear();
    values.resize(len, value);
}
