//! Looking up terms without gathers.
//!
//! One byte shuffle of the row of `i` gives a term for as many spans as a vector has bytes. That
//! is what the band needs. In a strip, each lane has an `i` of its own, and transposing `GROUP`
//! such vectors gives each span's term in all lanes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x16;

use super::Strands;
use super::strands::Codes;
use super::terms::Context::{Ahead2, Ahead3};
use super::terms::{CONTEXTS, INWARD, MOST_ROWS, OUTWARD, TERMS, TableBytes, Tables, Term};

/// Columns transposed together.
pub const GROUP: usize = 32;

/// Spans looked up at a time.
#[inline(always)]
pub const fn spans<S: Simd>() -> usize {
    S::u8s::LEN
}

/// Bytes for one group's terms. The last is read a whole vector at a time.
#[inline(always)]
pub const fn block_len<S: Simd>() -> usize {
    TERMS.len() * term_len::<S>() + 64
}

/// One line more than a term needs, so that a span's terms fall in different cache sets.
#[inline(always)]
pub const fn term_len<S: Simd>() -> usize {
    spans::<S>() * GROUP + 64
}

/// Calls `$call::<.., ROW, USED>` with the length of a context's rows, and the part in use.
macro_rules! for_rows {
    ($context:expr, $ambiguous:expr, $($call:ident).+[$($simd:ident)?]$args:tt) => {
        match ($context, $ambiguous) {
            (Ahead3, true) => $($call).+::<$($simd,)? 128, 112>$args,
            (Ahead3, false) => $($call).+::<$($simd,)? 128, 64>$args,
            (Ahead2, true) => $($call).+::<$($simd,)? 32, 32>$args,
            (Ahead2, false) => $($call).+::<$($simd,)? 32, 16>$args,
            _ => $($call).+::<$($simd,)? 16, 16>$args,
        }
    };
}

/// A term over consecutive spans, from the first `USED` bytes of its row.
#[inline(always)]
fn shuffle<S: Simd, const ROW: usize, const USED: usize>(
    simd: S,
    table: &TableBytes,
    row: u16,
    entries: S::u8s,
) -> S::u8s {
    let row = &table[usize::from(row) % MOST_ROWS * ROW..][..USED];
    if USED == spans::<S>() {
        return S::u8s::from_slice(simd, row).swizzle_dyn(entries);
    }
    let mut found = entries;
    for part in 0..USED / 16 {
        let bytes = S::u8s::block_splat(u8x16::from_slice(simd, &row[part * 16..][..16]));
        let here = bytes.swizzle_dyn_within_blocks(if USED == 16 { entries } else { entries & 15 });
        found = match part {
            0 => here,
            _ => entries
                .bitcast::<S::i8s>()
                .simd_gt(part as i8 * 16 - 1)
                .select(here, found),
        };
    }
    found
}

/// Bytes for one term of `row`.
pub const ROW_TERM_LEN: usize = 448;
pub const ROW_BLOCK_LEN: usize = (TERMS.len() + 1) * ROW_TERM_LEN;

/// Fills `block[term][span - wanted.start]` with the terms of stem-loops that start at `i`.
#[inline(always)]
pub fn row<S: Simd, const AMBIGUOUS: bool>(
    simd: S,
    tables: &Tables,
    (rows, entries): &Codes,
    i: usize,
    wanted: Range<usize>,
    block: &mut [u8],
) {
    let mut own = [0; CONTEXTS.len()];
    for (own, rows) in own.iter_mut().zip(rows) {
        *own = rows[i];
    }
    let mut done = 0;
    while done < wanted.len().min(ROW_TERM_LEN) {
        let mut others = [S::u8s::splat(simd, 0); CONTEXTS.len()];
        for (others, entries) in others.iter_mut().zip(entries) {
            *others = S::u8s::from_slice(simd, &entries[i + wanted.start + done..][..spans::<S>()]);
        }
        macro_rules! each {
            ($($term:literal)*) => {$(
                let [of_i, of_j] = const { TERMS[$term].contexts(false) };
                let (row, entries) = (own[of_i as usize], others[of_j as usize]);
                for_rows!(of_j, AMBIGUOUS, shuffle[S](simd, &tables[$term], row, entries))
                    .store_slice(&mut block[$term * ROW_TERM_LEN + done..][..spans::<S>()]);
            )*};
        }
        each!(0 1 2 3 4 5 6 7 8 9 10 11 12);
        done += spans::<S>();
    }
}

/// Fills `block[term][span - wanted.start][column - first_column]` for one group of columns.
#[inline(never)]
pub fn group<S: Simd>(
    simd: S,
    outward: bool,
    strands: &Strands,
    first_column: usize,
    wanted: Range<usize>,
    block: &mut [u8],
) {
    simd.vectorize(
        #[inline(always)]
        || {
            let mut starts = [0; GROUP];
            for (lane, start) in starts.iter_mut().enumerate() {
                *start = strands.entry_of(first_column + lane);
            }
            let mut lanes = Lanes {
                simd,
                quarters: wanted.len().div_ceil(spans::<S>() / 4).min(4),
                entries: [S::u8s::splat(simd, 0); GROUP],
                fours: [[S::u32s::splat(simd, 0); 8]; 4],
            };
            let tables = if outward { &*OUTWARD } else { &*INWARD };
            let mut loaded = None;
            for (bytes, term) in tables.iter().zip(TERMS) {
                let [of_i, of_j] = term.contexts(outward);
                if outward && term == Term::Hairpin {
                    continue;
                }
                if loaded.replace(of_j) != Some(of_j) {
                    let codes = &strands.entries[of_j as usize][wanted.start..];
                    for lane in 0..GROUP {
                        lanes.entries[lane] =
                            S::u8s::from_slice(simd, &codes[starts[lane]..][..spans::<S>()]);
                    }
                }
                let rows = strands.rows[of_i as usize][first_column..]
                    .first_chunk()
                    .expect("rows are padded");
                for_rows!(of_j, strands.ambiguous, lanes.shuffle[](bytes, rows));
                lanes.transpose(
                    &mut block[term as usize * term_len::<S>()..][..spans::<S>() * GROUP],
                );
            }
        },
    )
}

/// One term for one group of columns.
struct Lanes<S: Simd> {
    simd: S,
    /// How many quarters of a vector of spans are wanted.
    quarters: usize,
    /// By lane, the entries of consecutive spans.
    entries: [S::u8s; GROUP],
    /// By quarter, then by set of four lanes, the term with those lanes interleaved.
    fours: [[S::u32s; 8]; 4],
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn lane<const ROW: usize, const USED: usize>(
        &self,
        table: &TableBytes,
        rows: &[u16; GROUP],
        lane: usize,
    ) -> S::u8s {
        shuffle::<S, ROW, USED>(self.simd, table, rows[lane], self.entries[lane])
    }

    #[inline(always)]
    fn shuffle<const ROW: usize, const USED: usize>(
        &mut self,
        table: &TableBytes,
        rows: &[u16; GROUP],
    ) {
        for set in 0..8 {
            let ab = self
                .lane::<ROW, USED>(table, rows, 4 * set)
                .interleave(self.lane::<ROW, USED>(table, rows, 4 * set + 1));
            let cd = self
                .lane::<ROW, USED>(table, rows, 4 * set + 2)
                .interleave(self.lane::<ROW, USED>(table, rows, 4 * set + 3));
            for (half, (ab, cd)) in [(0, (ab.0, cd.0)), (2, (ab.1, cd.1))] {
                let (low, high) = ab.bitcast::<S::u16s>().interleave(cd.bitcast::<S::u16s>());
                (self.fours[half][set], self.fours[half + 1][set]) =
                    (low.bitcast(), high.bitcast());
            }
        }
    }

    #[inline(always)]
    fn transpose(&self, out: &mut [u8]) {
        for quarter in 0..self.quarters {
            // Three perfect shuffles transpose eight vectors.
            let mut sets = self.fours[quarter];
            for _ in 0..3 {
                let before = sets;
                for k in 0..4 {
                    (sets[2 * k], sets[2 * k + 1]) = before[k].interleave(before[k + 4]);
                }
            }
            for (k, set) in sets.iter().enumerate() {
                set.to_bytes()
                    .store_slice(&mut out[(8 * quarter + k) * spans::<S>()..][..spans::<S>()]);
            }
        }
    }
}
