//! A quick search for duplexes, which tells where folding is worth its time.
//!
//! It is a local alignment of a strand with itself, read backwards, in 8-bit lanes. A step from the
//! bases `(i + 1, j - 1)` out to `(i, j)` scores by those four bases, which covers stacks,
//! mismatches and composition in one look-up. A duplex is known by its *axis*, the `i + j` of its
//! outermost step.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

use super::candidates::MIN_SPAN;
use crate::fold::{Band, can_pair};
use crate::sequence::{Base, C, G, U};

/// Stands for a score of 0, so that saturation starts an alignment afresh. Scores stop at 255.
const FLOOR: i8 = i8::MIN;
/// The widest vector.
const LANES: usize = 64;
const WIDTH: usize = Band::MAX_SPAN.next_multiple_of(LANES);
/// The rows that a step reads, and its own.
const ROWS: usize = 4;
/// No step has a lower `j - i`.
const NEAREST: usize = 8;

/// The score of a step, by the bases `i, i + 1` and `j - 1, j`, each two as a number in base 4.
pub type Steps = [[i8; 16]; 16];

#[derive(Clone, Debug)]
pub struct Sieve {
    pub steps: Steps,
    /// What skipping one base of either side costs, and two.
    pub bulges: [u8; 2],
    /// A duplex loses a point for each so many bases that it spans.
    pub bases_per_point: u16,
    pub min_score: u8,
}

#[repr(align(64))]
struct Recent([[i8; LANES + WIDTH]; ROWS]);

/// The best duplex on each axis. One value can be reused for many searches.
#[derive(Default)]
pub struct Axes {
    words: Vec<u8>,
    best: Vec<i8>,
}

impl Sieve {
    /// One that scores by the strength of pairs alone, in about 0.3 kcal/mol. It reads a duplex
    /// the same from either side.
    pub fn plain() -> Self {
        let strength = |five: usize, three: usize| match (five as Base, three as Base) {
            (five, three) if !can_pair(five, three) => None,
            (C, _) | (_, C) => Some(4),
            (G, U) | (U, G) => Some(1),
            _ => Some(3),
        };
        let step = |x: usize, y: usize| match (strength(x / 4, y % 4), strength(x % 4, y / 4)) {
            (Some(outer), Some(inner)) => outer + inner,
            _ => -2,
        };
        Self {
            steps: std::array::from_fn(|x| std::array::from_fn(|y| step(x, y))),
            bulges: [6, 9],
            bases_per_point: u16::MAX,
            min_score: 1,
        }
    }

    /// Scores each axis of `bases` by its best duplex that spans no more than `span` bases.
    pub fn search(&self, level: Level, bases: &[Base], span: usize, axes: &mut Axes) {
        let (spans, width) = (MIN_SPAN..=span, span - NEAREST);
        let handicaps = std::array::from_fn(|lane| match NEAREST + lane + 1 {
            span if spans.contains(&span) => Some(span / usize::from(self.bases_per_point)),
            _ => None,
        });
        let Axes { words, best } = axes;
        words.clear();
        extend_with_words(words, bases);
        let rows = words.len();
        words.resize(rows + NEAREST + WIDTH, 0);
        let (rows, columns) = (&words[..rows], &words[NEAREST - 1..]);
        best.clear();
        best.resize(2 * bases.len() + NEAREST + WIDTH, FLOOR);
        let best = &mut best[NEAREST..];
        dispatch!(level, simd => self.sweep(simd, rows, columns, width, &handicaps, best));
    }

    /// Scores the duplexes of `arm` with the first [`Band::MAX_SPAN`] bases of `partners`. The axis
    /// is the sum of a position in each.
    pub fn search_with(&self, level: Level, arm: &[Base], partners: &[Base], axes: &mut Axes) {
        let Axes { words, best } = axes;
        words.clear();
        extend_with_words(words, arm);
        let rows = words.len();
        // A row's first cell moves with the row, so the partners are set back for the last one.
        words.resize(2 * rows, 0);
        extend_with_words(words, partners);
        words.resize(words.len() + rows + WIDTH, 0);
        let width = (partners.len() + rows).min(WIDTH);
        best.clear();
        best.resize(2 * rows + WIDTH + 1, FLOOR);
        let (own, columns) = words.split_at(rows);
        let (handicaps, scores) = (&[Some(0); WIDTH], &mut best[1..]);
        dispatch!(level, simd => self.sweep(simd, own, columns, width, handicaps, scores));
        best.drain(..rows);
    }

    /// The cell of a row and a lane steps with `columns[row + lane]`, and counts towards
    /// `best[2 * row + lane]`, less the lane's handicap. A lane with none does not count.
    #[inline(always)]
    fn sweep<S: Simd>(
        &self,
        simd: S,
        rows: &[u8],
        columns: &[u8],
        width: usize,
        handicaps: &[Option<usize>; WIDTH],
        best: &mut [i8],
    ) {
        let w = S::i8s::LEN;
        let load = |values: &[i8], at: usize| S::i8s::from_slice(simd, &values[at..][..w]);
        let limits = handicaps.map(|handicap| {
            let limit = handicap.map_or(255, |h| (h + usize::from(self.min_score) - 1).min(255));
            FLOOR.wrapping_add(limit as i8)
        });
        let handicaps = handicaps.map(|handicap| -(handicap.unwrap_or(0).min(127) as i8));
        let [one, two] = self.bulges.map(|cost| -(cost.min(127) as i8));
        let (one, two) = (S::i8s::splat(simd, one), S::i8s::splat(simd, two));
        let mut recent = Recent([[FLOOR; LANES + WIDTH]; ROWS]);
        let recent = &mut recent.0;
        for (row, &word) in rows.iter().enumerate().rev() {
            let steps: &[u8] = bytemuck::cast_slice(&self.steps[usize::from(word & 15)]);
            let steps = S::u8s::block_splat(u8x16::from_slice(simd, steps));
            let columns = &columns[row..][..WIDTH];
            let mut lane = 0;
            while lane < width.min(WIDTH - w + 1) {
                let inner =
                    |a: usize, b: usize| load(&recent[(row + a) % ROWS], LANES + lane - a - b);
                let bulged = (inner(1, 2).max(inner(2, 1)).saturating_add(one))
                    .max(inner(1, 3).max(inner(3, 1)).saturating_add(two));
                let words = S::u8s::from_slice(simd, &columns[lane..][..w]);
                let step: S::i8s = steps.swizzle_dyn_within_blocks(words).bitcast();
                let score = inner(1, 1).max(bulged).saturating_add(step);
                score.store_slice(&mut recent[row % ROWS][LANES + lane..][..w]);
                let passes = score.simd_gt(load(&limits, lane));
                if passes.any_true() {
                    let before = load(best, 2 * row + lane);
                    let score = score.saturating_add(load(&handicaps, lane));
                    let after = passes.select(before.max(score), before);
                    after.store_slice(&mut best[2 * row + lane..][..w]);
                }
                lane += w;
            }
        }
    }
}

impl Axes {
    /// An axis beats every other that is this near.
    pub const RIVALRY: usize = 12;

    /// Those of `wanted` that beat their rivals, each with its score. Of equals the first wins.
    pub fn peaks(&self, wanted: Range<usize>) -> impl Iterator<Item = (usize, u8)> {
        let end = wanted.end.min(self.best.len());
        let start = wanted.start.min(end);
        let blocks = self.best[start..end]
            .chunks(LANES)
            .zip((start..).step_by(LANES));
        blocks
            .filter(|(block, _)| block.iter().fold(FLOOR, |a, &b| a.max(b)) > FLOOR)
            .flat_map(|(block, first)| (first..).zip(block))
            .filter(|&(axis, &own)| {
                own > FLOOR && super::is_peak(&self.best, axis, Self::RIVALRY, i8::gt)
            })
            .map(|(axis, own)| (axis, own.abs_diff(FLOOR)))
    }
}

/// Each base with the next. N reads as A.
fn extend_with_words(words: &mut Vec<u8>, bases: &[Base]) {
    let neighbours = bases.iter().zip(bases.get(1..).unwrap_or_default());
    words.extend(neighbours.map(|(first, second)| (first & 3) << 2 | second & 3));
}
