//! The layout of the band: a vector holds consecutive spans of one `i`.
//!
//! Without multiloops, a cell needs only rows further on, so no lane waits for another. All lanes
//! share the bases at `i`, so terms need no transposing. Each table keeps its last few rows.

use fearless_simd::prelude::*;

use super::inside::{Grid, HAIRPIN_SIZES};
use super::look_up::{self, ROW_BLOCK_LEN, ROW_TERM_LEN};
use super::loops::{CARRIED, Cell, FAR_TABLES, Layout, NEAR_REACH, SPARE};
use super::memory::{Buffer, Memory, fill_with, pitch};
use super::ring::{Energy16, Ring};
use super::strands::NOT_SPECIAL;
use super::terms::{INWARD, TERMS};
use crate::fold::energy::MIN_SPAN;
use crate::fold::turner2004::MAX_LOOP;

/// The most bases in a stem-loop.
pub const MAX_SPAN: usize = 400;

/// The widest vector.
const MOST_LANES: usize = 32;
/// Impossible cells before a row's first, for the loops that do not fit within a short span.
const PADDING: usize = MAX_LOOP + 2;
const WIDTH: usize = MAX_SPAN.next_multiple_of(MOST_LANES);
const TABLE: usize = pitch::<i16>(PADDING + WIDTH);

/// The last `ROWS` rows of `TABLES` tables. `ROWS` is a power of two.
struct Recent<const TABLES: usize, const ROWS: usize>;

impl<const TABLES: usize, const ROWS: usize> Recent<TABLES, ROWS> {
    const LEN: usize = TABLES * ROWS * TABLE;

    #[inline(always)]
    fn padded(buffer: &mut Buffer) -> &mut [i16] {
        let values = buffer.sized(Self::LEN + WIDTH);
        for row in values.chunks_exact_mut(TABLE) {
            fill_with(&mut row[..PADDING], i16::MAX);
        }
        values
    }

    #[inline(always)]
    fn at(i: usize, table: usize, a: usize, b: usize) -> usize {
        ((i + a) % ROWS * TABLES + table) * TABLE + PADDING - a - b
    }
}

type Far<const ROWS: usize> = Recent<FAR_TABLES, ROWS>;
type Near = Recent<SPARE, { 2 * NEAR_REACH }>;
type Carried = Recent<CARRIED, 2>;

/// The cells of one `i`, with `ROWS` rows of the far tables.
#[derive(Clone, Copy)]
struct Row<const ROWS: usize>(usize);

impl<const ROWS: usize> Layout for Row<ROWS> {
    const TERM_STEP: usize = ROW_TERM_LEN;

    #[inline(always)]
    fn far(self, table: usize, a: usize, b: usize) -> usize {
        Far::<ROWS>::at(self.0, table, a, b)
    }

    #[inline(always)]
    fn near(self, table: usize, a: usize, b: usize) -> usize {
        Near::at(self.0, table, a, b)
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
                match (R::LANES, a + b) {
                    $((MOST_LANES, $back) => {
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
        Carried::at(self.0, nth, ahead.into(), ahead.into())
    }
}

/// Fills `memory.paired` with the stem-loops of `memory.strands`, of up to `max_span` bases.
#[inline(always)]
pub fn fill<S: Simd>(simd: S, memory: &mut Memory, max_span: usize, max_loop: usize) -> Grid {
    memory.strands.code::<false>();
    match max_loop {
        // The built-in models' limit, as a constant.
        8 => fill_rows::<S, 16>(simd, memory, max_span, 8),
        _ => fill_rows::<S, { MAX_LOOP + 2 }>(simd, memory, max_span, max_loop),
    }
}

#[inline(always)]
fn fill_rows<S: Simd, const ROWS: usize>(
    simd: S,
    memory: &mut Memory,
    max_span: usize,
    max_loop: usize,
) -> Grid {
    let (ring, w) = (Energy16(simd), S::i16s::LEN);
    let (strands, len, tables) = (&memory.strands, memory.strands.len, &**INWARD);
    let codes = strands.codes();
    let width = (max_span.clamp(MIN_SPAN + 1, MAX_SPAN) - MIN_SPAN).next_multiple_of(w);
    let far = Far::<ROWS>::padded(&mut memory.far);
    let near = Near::padded(&mut memory.near);
    let carried = Carried::padded(&mut memory.generic);
    let terms = memory.terms.sized::<u8>(ROW_BLOCK_LEN);
    let hairpins = memory.hairpins.sized::<i16>(WIDTH + w);
    for (energy, &size) in hairpins.iter_mut().zip(&HAIRPIN_SIZES[MIN_SPAN - 1..]) {
        *energy = size as i16;
    }
    let all_paired = &mut memory.paired.sized::<i16>(MOST_LANES + len * width)[MOST_LANES..];
    let first_word = S::u32s::from_fn(simd, |lane| lane as u32).simd_eq(0);
    let not_special = S::i8s::splat(simd, NOT_SPECIAL).bitcast::<S::u32s>();

    let [a, b, c, d] = &strands.special;
    let (a, b, c, d) = (&a[..len], &b[..len], &c[..len], &d[..len]);

    for i in (0..len).rev() {
        let row = &mut all_paired[i * width..][..width];
        let ends: u32 = bytemuck::cast([a[i], b[i], c[i], d[i]]);
        let spans = MIN_SPAN..(len - i).min(MIN_SPAN + width);
        if spans.len() < width {
            fill_with(row, i16::MAX);
        }
        match strands.ambiguous {
            true => look_up::row::<S, true>(simd, tables, &codes, i, spans.clone(), terms),
            false => look_up::row::<S, false>(simd, tables, &codes, i, spans.clone(), terms),
        }
        let mut first = 0;
        while first < spans.len().min(WIDTH) {
            let mut cell = Cell::<S, _, _> {
                ring,
                layout: Row::<ROWS>(i),
                terms: bytemuck::cast_slice(&terms[first..][..TERMS.len() * ROW_TERM_LEN]),
                far: &mut far[first..][..Far::<ROWS>::LEN],
                near: &mut near[first..][..Near::LEN],
                carried: &mut carried[first..][..Carried::LEN],
            };
            let size = ring.load(hairpins, first);
            let hairpin = if first == 0 {
                let ends = first_word.select(S::u32s::splat(simd, ends), not_special);
                cell.short_hairpin(size, ring.numbers(ends.bitcast()))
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
    Grid {
        pitch: 1,
        margin: MOST_LANES - MIN_SPAN,
        interleaved: width,
        columns: len,
    }
}
