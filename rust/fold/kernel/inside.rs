//! The inside pass: the weight of everything within each cell.
//!
//! With `b` an unpaired base, and each structure counted once:
//!
//! ```text
//! paired(i, j) = hairpin + loops + closing * several(i + 1, j - 1)
//! stem(i, j)   = paired(i, j) * its share of the loop around it
//! single(i, j) = single(i, j - 1) * b + stem(i, j)
//! split(i, j)  = sum over k of stem(i, k) * multi(k + 1, j)
//! several(i, j) = several(i + 1, j) * b + split(i, j)
//! multi(i, j)  = multi(i + 1, j) * b + single(i, j) + split(i, j)
//! suffix(i)    = suffix(i + 1) * b + sum over j of stem(i, j) * suffix(j + 1)
//! ```

use std::sync::LazyLock;

use fearless_simd::prelude::*;

use super::look_up;
use super::loops::SPARE;
use super::memory::{Memory, fill_with, pitch};
use super::ring::Ring;
use super::splits::{BLOCK, Walk, sum_products};
use super::strands::SPECIAL_SPANS;
use super::strips::Strips;
use super::terms::Term;
use super::{MOST_VECTORS, Shape};
use crate::Result;
use crate::fold::MAX_LENGTH;
use crate::fold::energy::{EDGE, MIN_SPAN};
use crate::fold::turner2004::{FREE, FREE_ENERGY, MAX_LOOP};
use crate::parallel::Workers;
use crate::simd::prefetch;

const SEVERAL: usize = SPARE;

/// The longest sequence that is folded without a look for Ctrl-C.
pub const QUICK_LENGTH: usize = 500;

pub static HAIRPIN_SIZES: LazyLock<Vec<f64>> = LazyLock::new(|| {
    (0..MAX_LENGTH)
        .map(|size| FREE_ENERGY.hairpin_size(size))
        .collect()
});

/// What a pass leaves in `Memory`, besides `suffix` and `multi`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Keep {
    Nothing,
    Paired,
    /// `paired` and `stems`, with every cell that the outside pass reads set.
    ForOutside,
}

/// Where a cell is in the tables that are kept whole.
#[derive(Clone, Copy, Default)]
pub struct Grid {
    pub pitch: usize,
    /// Columns of padding either side of a row.
    pub margin: usize,
    pub interleaved: usize,
    pub columns: usize,
}

impl Grid {
    #[inline(always)]
    pub fn at(self, column: usize, span: usize) -> usize {
        span * self.pitch + self.margin + column
    }

    /// The step from `(i, j)` to `(i - 1, j)`.
    #[inline(always)]
    pub fn up(self) -> isize {
        (self.pitch - self.interleaved) as isize
    }

    /// Fills the cells of sequences of length `len`, with the padding around them.
    #[inline(always)]
    pub fn fill<T: Copy>(self, table: &mut [T], len: usize, value: T) {
        for (span, row) in table.chunks_mut(self.pitch).enumerate() {
            let used = len.saturating_sub(span) * self.interleaved + 3 * self.margin;
            let used = used.min(row.len());
            fill_with(&mut row[..used], value);
        }
    }
}

/// Runs the pass on `memory.strands`.
#[inline(always)]
pub fn fill<S: Simd, R: Ring<S>, const ACROSS: bool>(
    ring: R,
    memory: &mut Memory,
    keep: Keep,
    workers: &Workers,
) -> Result<Grid> {
    let (w, k, strip) = (
        R::LANES,
        Shape::<S, R, ACROSS>::K,
        Shape::<S, R, ACROSS>::STRIP,
    );
    memory.strands.code::<false>();
    let strands = &memory.strands;
    let (len, spans) = (strands.len, strands.len.max(MIN_SPAN));
    let columns = (len * k).next_multiple_of(strip);
    let grid = Grid {
        pitch: pitch::<R::T>(columns + 3 * w),
        margin: w,
        interleaved: k,
        columns,
    };
    let whole = |kept: bool| {
        if kept {
            (spans + BLOCK) * grid.pitch
        } else {
            0
        }
    };

    let for_outside = keep == Keep::ForOutside;
    let buffers = [
        &mut memory.terms,
        &mut memory.far,
        &mut memory.near,
        &mut memory.generic,
    ];
    // Lanes past a sequence's end compute from whatever they find. The outside pass multiplies
    // some of their results by zero, so those must be finite.
    let mut loops = Strips::<S, R, ACROSS, false>::new(ring, buffers, columns, spans)?;
    let all_paired = memory
        .paired
        .try_sized::<R::T>(whole(keep >= Keep::Paired))?;
    let all_stems = memory.stems.try_sized::<R::T>(whole(for_outside))?;
    let all_multi = memory.multi.try_sized::<R::T>(whole(true))?;
    if for_outside {
        grid.fill(all_stems, len, R::ZERO);
        grid.fill(all_multi, len, R::ZERO);
    } else {
        grid.fill(&mut all_multi[..MIN_SPAN * grid.pitch], len, R::ZERO);
    }
    let strip_stems = memory.strip_stems.try_sized::<R::T>((spans + 1) * strip)?;
    let suffix = memory.suffix.try_sized::<R::T>(columns + 2 * strip)?;
    suffix.fill(ring.one()[0]);

    let hairpins = memory.hairpins.try_sized::<R::T>(spans * w)?;
    let mut covered = ring.covering(ring.one(), MIN_SPAN);
    for span in MIN_SPAN..spans {
        covered = ring.covering(covered, 1);
        ring.store(
            hairpins,
            span * w,
            ring.times(covered, ring.energy(HAIRPIN_SIZES[span - 1])),
        );
    }

    let base = ring.cost(0, 1);
    let in_multiloop = ring.cost(FREE.multiloop_stem, 0);
    for first in (0..columns).step_by(strip).rev() {
        if len > QUICK_LENGTH {
            workers.check()?;
        }
        // The spans that a vector has: until its first lane reaches the end.
        let spans_of = |column: usize| len.saturating_sub(column / k);
        let mut singles = [ring.zero(); MOST_VECTORS];
        let mut splits = [[ring.zero(); BLOCK]; MOST_VECTORS];
        for span in MIN_SPAN..spans_of(first) {
            let nth = (span - MIN_SPAN) % look_up::SPANS;
            if nth == 0 {
                loops.look_up(strands, first, span);
            }
            let sizes = (span - 1).saturating_sub(MIN_SPAN);
            for vector in (0..Shape::<S, R, ACROSS>::VECTORS).rev() {
                let column = first + vector * w;
                if span >= spans_of(column) {
                    continue;
                }
                let mut cell = loops.cell(column, span, nth);

                let size = ring.load(hairpins, span * w);
                let mut sum = if SPECIAL_SPANS.contains(&span) {
                    let ends = ring.load_numbers(&strands.special[span - MIN_SPAN], column);
                    cell.short_hairpin(size, ends)
                } else {
                    cell.hairpin(size)
                };
                if span >= 2 * MIN_SPAN + 3 {
                    let closing = ring.cost(FREE.multiloop + FREE.multiloop_stem, 2);
                    let closing = ring.times(closing, cell.term(Term::Closing));
                    sum = ring.times_plus(closing, cell.near(SEVERAL, 1, 1), sum);
                }
                let sum = cell.add_loops(sizes, MAX_LOOP, sum);
                let paired = cell.if_paired(sum);
                cell.finish(paired);
                let at = grid.at(column, span);
                if keep >= Keep::Paired {
                    ring.store(all_paired, at, paired);
                    prefetch(all_paired, at + 4 * grid.pitch);
                }
                let stem = ring.times(paired, cell.stem());
                let own_stems = (vector * spans + MIN_SPAN) * w;
                ring.store(strip_stems, own_stems + (span - MIN_SPAN) * w, stem);
                singles[vector] = ring.times_plus(singles[vector], base, stem);
                if span % BLOCK == 0 {
                    let stems = Walk {
                        values: strip_stems,
                        start: own_stems,
                        step: w as isize,
                    };
                    let start = at.wrapping_add_signed(-grid.up() * (MIN_SPAN as isize + 1));
                    let rests = Walk {
                        values: all_multi,
                        start,
                        step: -grid.up(),
                    };
                    let count = (span + BLOCK - 1).saturating_sub(2 * MIN_SPAN);
                    splits[vector] = sum_products(ring, count, stems, rests, grid.pitch as isize);
                }
                let split = splits[vector][span % BLOCK];
                let mut several = ring.times(split, in_multiloop);
                let mut multi = ring.times_plus(singles[vector], in_multiloop, several);
                if span > MIN_SPAN {
                    several = ring.times_plus(cell.near(SEVERAL, 1, 0), base, several);
                    multi =
                        ring.times_plus(ring.load(all_multi, at - grid.up() as usize), base, multi);
                }
                cell.set_near(SEVERAL, several);
                ring.store(all_multi, at, multi);
                if for_outside {
                    ring.store(all_stems, at, stem);
                }
            }
        }
        for vector in (0..Shape::<S, R, ACROSS>::VECTORS).rev() {
            let column = first + vector * w;
            let stems = Walk {
                values: strip_stems,
                start: vector * spans * w,
                step: w as isize,
            };
            let bases = ring.load_numbers(strands.bases(), column);
            let skip = ring.if_code(bases, EDGE as i8, ring.one(), base);
            chain::<S, R>(
                ring,
                suffix,
                (column, k as isize),
                skip,
                spans_of(column),
                stems,
            );
        }
    }
    Ok(grid)
}

/// One vector of the exterior loop: sets `sums[column]` from the sums `step` columns on and
/// further, and from the stems that lead there, which `stems` walks by span.
///
/// Lanes of one sequence depend on each other. Each round settles one more of them.
#[inline(always)]
pub fn chain<S: Simd, R: Ring<S>>(
    ring: R,
    sums: &mut [R::T],
    (column, step): (usize, isize),
    skip: R::V,
    spans: usize,
    stems: Walk<R::T>,
) {
    let rounds = R::LANES / step.unsigned_abs();
    let settled = rounds.clamp(MIN_SPAN, spans.max(MIN_SPAN));
    macro_rules! add_spans {
        ($spans:expr, $sum:expr) => {{
            let mut sum = $sum;
            for span in $spans.rev() {
                let stem = ring.load(stems.values, stems.at(span, 0));
                let rest = ring.load(sums, column.wrapping_add_signed(step * (span as isize + 1)));
                sum = ring.times_plus(stem, rest, sum);
            }
            sum
        }};
    }
    let far = add_spans!(settled..spans, ring.zero());
    let mut near = far;
    for round in 0..rounds {
        // The shortest stem reaches this many positions, so `near` holds for as many rounds.
        if round % (MIN_SPAN + 1) == 0 {
            near = add_spans!(MIN_SPAN..settled, far);
        }
        let next = ring.load(sums, column.wrapping_add_signed(step));
        ring.store(sums, column, ring.times_plus(next, skip, near));
    }
}
