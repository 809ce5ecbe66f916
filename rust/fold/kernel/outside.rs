//! The outside pass: the weight of everything around each cell, and from it pair probabilities.
//!
//! Each quantity is the derivative of the partition function by its namesake in `inside`.

use fearless_simd::prelude::*;

use super::inside::{Grid, QUICK_LENGTH, chain};
use super::look_up;
use super::loops::SPARE;
use super::memory::Memory;
use super::real;
use super::ring::Weights;
use super::splits::{BLOCK, Walk, sum_products};
use super::strips::Strips;
use super::terms::Term;
use super::{MOST_VECTORS, Shape};
use crate::Result;
use crate::fold::energy::MIN_SPAN;
use crate::fold::turner2004::{FREE, MAX_LOOP};
use crate::parallel::Workers;
use crate::simd::prefetch;

const SEVERAL: usize = SPARE;
const MULTI: usize = SPARE + 1;
/// What surrounds a multiloop that the cell closes, with the cost of closing it.
const CLOSED: usize = SPARE + 2;

/// Sums over the pairs that start at one column.
#[derive(Clone, Copy, Default)]
pub struct Column {
    /// Of `p * (1 - p)`.
    pub variance: f64,
    /// Of `-p * log2(p)`.
    pub entropy: f64,
    /// The largest factor met.
    pub peak: f64,
}

/// Follows an inside pass with `Keep::ForOutside`, and turns `memory.paired` into probabilities.
#[inline(always)]
pub fn fill<S: Simd, R: Weights<S>, const ACROSS: bool>(
    ring: R,
    memory: &mut Memory,
    grid: Grid,
    workers: &Workers,
) -> Result<Vec<Column>> {
    let (w, k, strip) = (
        R::LANES,
        Shape::<S, R, ACROSS>::K,
        Shape::<S, R, ACROSS>::STRIP,
    );
    let simd = ring.simd();
    memory.strands.code::<true>();
    let strands = &memory.strands;
    let (len, columns) = (strands.len, grid.columns);
    let whole = (len.max(MIN_SPAN) + BLOCK) * grid.pitch;

    let buffers = [
        &mut memory.terms,
        &mut memory.far,
        &mut memory.near,
        &mut memory.generic,
    ];
    let mut loops = Strips::<S, R, ACROSS, true>::new(ring, buffers, columns, len + 1)?;
    let (all_stems, all_multi) = (memory.stems.values::<R::T>(), memory.multi.values::<R::T>());
    let all_paired = memory.paired.try_sized::<R::T>(whole)?;
    let all_splits = memory.splits.try_sized::<R::T>(whole)?;
    grid.fill(all_splits, len, R::ZERO);
    let suffix = memory.suffix.values::<R::T>();
    let total = R::V::from_fn(simd, |lane| suffix[lane % k]);
    // `prefix[strip + column]` is the weight of the bases up to and including the column's.
    let prefix = memory.prefix.try_sized::<R::T>(columns + 2 * strip)?;
    prefix.fill(ring.one()[0]);

    let base = ring.cost(0, 1);
    let in_multiloop = ring.cost(FREE.multiloop_stem, 0);
    let (nothing, certain) = (
        real::splat::<S, R::F>(simd, 0.0),
        real::splat::<S, R::F>(simd, 1.0),
    );
    let mut sums = Vec::with_capacity(columns);
    for first in (0..columns).step_by(strip) {
        if len > QUICK_LENGTH {
            workers.check()?;
        }
        let spans_of = |column: usize| len.saturating_sub(column / k);
        // The spans of pairs that end at a vector's last position.
        let spans_before = |column: usize| (column + w) / k;
        for column in (first..first + strip).step_by(w) {
            let stems = Walk {
                values: all_stems,
                start: grid.at(column, 0),
                step: grid.up(),
            };
            let spans = spans_before(column).min(len);
            chain::<S, R>(
                ring,
                prefix,
                (strip + column, -(k as isize)),
                base,
                spans,
                stems,
            );
            for span in spans_of(column)..(spans_of(column) + MAX_LOOP + 2).min(len + 1) {
                loops.clear(column, span);
            }
        }
        let mut singles = [ring.zero(); MOST_VECTORS];
        let mut splits = [[[ring.zero(); BLOCK]; 2]; MOST_VECTORS];
        let mut totals = [[nothing; 3]; MOST_VECTORS];
        let top = spans_of(first);
        let mut looked_up = top;
        for span in (MIN_SPAN..top).rev() {
            if span < looked_up {
                looked_up = looked_up.saturating_sub(look_up::SPANS);
                loops.look_up(strands, first, looked_up);
            }
            let sizes = (len - span).saturating_sub(2);
            for vector in 0..Shape::<S, R, ACROSS>::VECTORS {
                let column = first + vector * w;
                if span >= spans_of(column) {
                    continue;
                }
                let mut cell = loops.cell(column, span, span - looked_up);
                let at = grid.at(column, span);
                prefetch(all_paired, at.wrapping_sub(3 * grid.pitch));
                prefetch(all_splits, at.wrapping_sub(3 * grid.pitch));
                let nth = (spans_of(column) - 1 - span) % BLOCK;
                if nth == 0 {
                    let (up, down) = (grid.up(), grid.pitch as isize);
                    let walk = |values, start, step| Walk {
                        values,
                        start,
                        step,
                    };
                    // These cells as the rest of a split whose stem ends at i - 1.
                    let count = spans_before(column)
                        .min(len - span + BLOCK - 1)
                        .saturating_sub(MIN_SPAN + 1);
                    let stems = walk(
                        all_stems,
                        grid.at(column, 0) - k + MIN_SPAN * up as usize,
                        up,
                    );
                    let wholes = walk(all_splits, at + (MIN_SPAN + 1) * up as usize, up);
                    splits[vector][0] = sum_products(ring, count, stems, wholes, -down);
                    // And as the stem of one whose rest starts at j + 1.
                    let count = (spans_of(column) - span).saturating_sub(2);
                    let wholes = walk(all_splits, at + 2 * grid.pitch, down);
                    let rests = walk(all_multi, grid.at(column + (span + 1) * k, 1), down);
                    splits[vector][1] = sum_products(ring, count, wholes, rests, up);
                }
                let (as_rest, as_stem) = (splits[vector][0][nth], splits[vector][1][nth]);
                let multi = ring.times_plus(
                    cell.near(MULTI, 1, 0),
                    base,
                    ring.times(as_rest, in_multiloop),
                );
                let several =
                    ring.times_plus(cell.near(SEVERAL, 1, 0), base, cell.near(CLOSED, 1, 1));
                cell.set_near(MULTI, multi);
                cell.set_near(SEVERAL, several);
                ring.store(all_splits, at, ring.plus(multi, several));
                singles[vector] = ring.times_plus(singles[vector], base, multi);

                let exterior = ring.times(
                    ring.load(prefix, strip + column - k),
                    ring.load(suffix, column + (span + 1) * k),
                );
                let stem =
                    ring.times_plus(ring.plus(singles[vector], as_stem), in_multiloop, exterior);

                let sum = cell.add_loops(sizes, MAX_LOOP, ring.times(stem, cell.stem()));
                let around = cell.if_paired(sum);
                cell.finish(around);
                let closing = ring.cost(FREE.multiloop + FREE.multiloop_stem, 2);
                cell.set_near(
                    CLOSED,
                    ring.times(around, ring.times(closing, cell.term(Term::Closing))),
                );

                let within = ring.load(all_paired, at);
                let p = ring.share(ring.times(around, within), total);
                ring.store(all_paired, at, p);
                let [variance, entropy, peak] = &mut totals[vector];
                *variance = p.mul_add(certain - p, *variance);
                *entropy -= p * real::log2::<S, R::F>(simd, p);
                *peak = peak.max(around.max(within).max(cell.if_paired(multi)));
            }
        }
        for [variance, entropy, peak] in &totals[..Shape::<S, R, ACROSS>::VECTORS] {
            sums.extend((0..w).map(|lane| Column {
                variance: variance[lane].into(),
                entropy: entropy[lane].into(),
                peak: peak[lane].into(),
            }));
        }
    }
    Ok(sums)
}
