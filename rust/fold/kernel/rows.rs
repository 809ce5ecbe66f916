//! The layout of the band: a vector holds consecutive spans of one `i`.
//!
//! Without multiloops, a cell needs only rows further on, so no lane waits for another. All lanes
//! share the bases at `i`, so terms need no transposing. Each table keeps its last few rows.
//!
//! A whole row begins at the shortest span. A `NARROW` row has only the pairs whose `i + j` is near
//! that of the sequence's two ends, so it begins two spans later than the row after it.

use std::sync::LazyLock;

use fearless_simd::prelude::*;

use super::inside::{Grid, HAIRPIN_SIZES};
use super::look_up::{self, ROW_BLOCK_LEN, ROW_TERM_LEN};
use super::loops::{CARRIED, Cell, FAR_TABLES, Layout, NEAR_REACH, SPARE};
use super::memory::{Buffer, Memory, fill_with, pitch};
use super::ring::{Energy16, Ring};
use super::strands::{NOT_SPECIAL, SPECIAL_SPANS};
use super::terms::{INWARD, TERMS};
use crate::fold::energy::MIN_SPAN;
use crate::fold::turner2004::MAX_LOOP;

/// The most bases in a stem-loop.
pub const MAX_SPAN: usize = 400;
/// The cells of a narrow row.
pub const NARROW_ROW: usize = MOST_LANES;

/// The widest vector.
const MOST_LANES: usize = 32;
/// Impossible cells before a row's first, for the loops that reach outside it. Those of the next
/// row do the same for the end of a narrow one.
const PADDING: usize = MAX_LOOP + 2;
const WIDTH: usize = MAX_SPAN.next_multiple_of(MOST_LANES);
/// Where the shortest span is among the hairpin loops' terms, which narrow rows read from before.
const SHORTEST: usize = NARROW_ROW;

/// The last `ROWS` rows of `TABLES` tables. `ROWS` is a power of two.
struct Recent<const TABLES: usize, const ROWS: usize, const NARROW: bool>;

impl<const TABLES: usize, const ROWS: usize, const NARROW: bool> Recent<TABLES, ROWS, NARROW> {
    const TABLE: usize = match NARROW {
        true => PADDING + NARROW_ROW,
        false => pitch::<i16>(PADDING + WIDTH),
    };
    const LEN: usize = TABLES * ROWS * Self::TABLE + PADDING;

    #[inline(always)]
    fn padded(buffer: &mut Buffer) -> &mut [i16] {
        let values = buffer.sized(Self::LEN + if NARROW { NARROW_ROW } else { WIDTH });
        if NARROW {
            fill_with(values, i16::MAX);
        } else {
            #[allow(clippy::chunks_exact_to_as_chunks, reason = "the length is generic")]
            for row in values.chunks_exact_mut(Self::TABLE) {
                fill_with(&mut row[..PADDING], i16::MAX);
            }
        }
        values
    }

    #[inline(always)]
    fn at(i: usize, table: usize, a: usize, b: usize) -> usize {
        let first = ((i + a) % ROWS * TABLES + table) * Self::TABLE + PADDING;
        if NARROW { first + a - b } else { first - a - b }
    }
}

type Far<const ROWS: usize, const NARROW: bool> = Recent<FAR_TABLES, ROWS, NARROW>;
type Near<const NARROW: bool> = Recent<SPARE, { 2 * NEAR_REACH }, NARROW>;
type Carried<const NARROW: bool> = Recent<CARRIED, 2, NARROW>;

/// The cells of one `i`, with `ROWS` rows of the far tables.
#[derive(Clone, Copy)]
struct Row<const ROWS: usize, const NARROW: bool>(usize);

impl<const ROWS: usize, const NARROW: bool> Layout for Row<ROWS, NARROW> {
    const TERM_STEP: usize = ROW_TERM_LEN;

    #[inline(always)]
    fn far(self, table: usize, a: usize, b: usize) -> usize {
        Far::<ROWS, NARROW>::at(self.0, table, a, b)
    }

    #[inline(always)]
    fn near(self, table: usize, a: usize, b: usize) -> usize {
        Near::<NARROW>::at(self.0, table, a, b)
    }

    /// A load of 64 bytes that is not aligned always costs two, so those share two that are.
    #[inline(always)]
    fn load_along<S: Simd, R: Ring<S>>(
        self,
        ring: R,
        far: &[R::T],
        table: usize,
        a: usize,
        b: usize,
    ) -> R::V {
        let at = self.far(table, a, b);
        macro_rules! slide {
            ($($back:literal)*) => {
                match (NARROW, R::LANES, a + b) {
                    $((false, MOST_LANES, $back) => {
                        let before = ring.load(far, at + $back - MOST_LANES);
                        before.slide::<{ MOST_LANES - $back }>(ring.load(far, at + $back))
                    })*
                    _ => ring.load(far, at),
                }
            };
        }
        slide!(4 5 6 7 8 9 10)
    }

    #[inline(always)]
    fn carried(self, nth: usize, ahead: bool) -> usize {
        Carried::<NARROW>::at(self.0, nth, ahead.into(), ahead.into())
    }
}

/// `i + j` in the first cell of a narrow row, for a sequence of `len` bases.
#[inline(always)]
pub const fn least_sum(len: usize) -> usize {
    len - NARROW_ROW / 2
}

/// How many narrow rows have a cell whose bases are far enough apart to pair.
#[inline(always)]
pub const fn narrow_rows(len: usize) -> usize {
    (least_sum(len) + NARROW_ROW - 1 - MIN_SPAN) / 2 + 1
}

/// Fills `memory.paired` with the stem-loops of `memory.strands`, of up to `max_span` bases.
/// With `NARROW`, the sequence must have `2 * NARROW_ROW` to `MAX_SPAN` bases.
#[inline(always)]
pub fn fill<S: Simd, const NARROW: bool>(
    simd: S,
    memory: &mut Memory,
    max_span: usize,
    max_loop: usize,
) -> Grid {
    memory.strands.code::<false>();
    match max_loop {
        // The built-in models' limit, as a constant.
        8 => fill_rows::<S, 16, NARROW>(simd, memory, max_span, 8),
        _ => fill_rows::<S, { MAX_LOOP + 2 }, NARROW>(simd, memory, max_span, max_loop),
    }
}

#[inline(always)]
fn fill_rows<S: Simd, const ROWS: usize, const NARROW: bool>(
    simd: S,
    memory: &mut Memory,
    max_span: usize,
    max_loop: usize,
) -> Grid {
    let (ring, w) = (Energy16(simd), S::i16s::LEN);
    let (strands, len, tables) = (&memory.strands, memory.strands.len, &**INWARD);
    let (codes, entries) = strands.codes();
    let far = Far::<ROWS, NARROW>::padded(&mut memory.far);
    let near = Near::<NARROW>::padded(&mut memory.near);
    let carried = Carried::<NARROW>::padded(&mut memory.generic);
    let terms = memory.terms.sized::<u8>(ROW_BLOCK_LEN);
    let hairpins = memory.hairpins.sized::<i16>(SHORTEST + WIDTH + NARROW_ROW);
    fill_with(&mut hairpins[..SHORTEST], i16::MAX);
    hairpins[SHORTEST..].copy_from_slice(&HAIRPIN_TERMS[..]);
    let mut special = [NOT_SPECIAL; 4 * MOST_LANES];

    let width = match NARROW {
        true => NARROW_ROW,
        false => (max_span.clamp(MIN_SPAN + 1, MAX_SPAN) - MIN_SPAN).next_multiple_of(w),
    };
    // A traceback looks a loop's length beyond the narrow rows, on either side and inward.
    let (rows, stride, skipped) = match NARROW {
        true => (narrow_rows(len), width + PADDING, WIDTH + PADDING),
        false => (len, width, MOST_LANES),
    };
    let all_paired = memory.paired.sized(skipped + (rows + PADDING) * stride);
    if NARROW {
        fill_with(&mut all_paired[skipped - PADDING..], i16::MAX);
    }

    let [a, b, c, d] = &strands.special;
    let (a, b, c, d) = (&a[..len], &b[..len], &c[..len], &d[..len]);

    for i in (0..rows).rev() {
        let row = &mut all_paired[skipped + i * stride..][..width];
        let first_j = if NARROW {
            least_sum(len) - i
        } else {
            i + MIN_SPAN
        };
        let cells = match NARROW {
            true => width,
            false => len.saturating_sub(first_j).min(width),
        };
        if cells < width {
            fill_with(row, i16::MAX);
        }
        let (own, partners) = ((codes.map(|c| &c[i..]), entries), first_j..first_j + cells);
        match strands.ambiguous {
            true => look_up::row::<S, true>(simd, tables, &own, 0, partners, terms),
            false => look_up::row::<S, false>(simd, tables, &own, 0, partners, terms),
        }
        special[SHORTEST..][..4].copy_from_slice(&[a[i], b[i], c[i], d[i]]);
        let mut first = 0;
        while first < cells.min(WIDTH) {
            let mut cell = Cell::<S, _, _> {
                ring,
                layout: Row::<ROWS, NARROW>(i),
                terms: bytemuck::cast_slice(&terms[first..][..TERMS.len() * ROW_TERM_LEN]),
                far: &mut far[first..][..Far::<ROWS, NARROW>::LEN],
                near: &mut near[first..][..Near::<NARROW>::LEN],
                carried: &mut carried[first..][..Carried::<NARROW>::LEN],
            };
            let span = SHORTEST + first_j + first - (i + MIN_SPAN);
            let size = ring.load(hairpins, span);
            let hairpin = if span <= SHORTEST + SPECIAL_SPANS.end() - MIN_SPAN {
                cell.short_hairpin(size, ring.load_numbers(&special, span))
            } else {
                cell.hairpin(size)
            };
            let sum = cell.add_loops(max_loop + 1, max_loop, hairpin);
            let paired = cell.if_paired(sum);
            cell.finish(paired);
            ring.store(row, first, paired);
            first += w;
        }
    }
    let (margin, interleaved) = match NARROW {
        true => (skipped - least_sum(len), stride + 2),
        false => (skipped - MIN_SPAN, stride),
    };
    Grid {
        pitch: 1,
        margin,
        interleaved,
        columns: len,
    }
}

/// The size term of the hairpin loop of each span, from the shortest.
static HAIRPIN_TERMS: LazyLock<[i16; WIDTH + NARROW_ROW]> =
    LazyLock::new(|| std::array::from_fn(|at| HAIRPIN_SIZES[MIN_SPAN - 1 + at] as i16));
