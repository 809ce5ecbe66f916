//! Looking up terms without gathers.
//!
//! One byte shuffle of the row of `i` gives a term for as many spans as a vector has bytes. That
//! is what the band needs. In a strip, each lane has an `i` of its own, and transposing such
//! shuffles gives each span's term in all lanes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, u8x16, u8x32};

use super::Strands;
use super::memory::run;
use super::strands::Codes;
use super::terms::Context::{Ahead2, Ahead3};
use super::terms::{self, CONTEXTS, ROW_UNIT, TERMS, TableBytes, Tables, Term};

/// Spans looked up at a time: the bytes in a block, within which shuffles are cheapest.
pub const SPANS: usize = 16;

/// Columns transposed together.
pub const GROUP: usize = 2 * SPANS;

/// One line more than a term needs, so that a span's terms fall in different cache sets.
pub const TERM_LEN: usize = SPANS * GROUP + 64;

/// Bytes for one group's terms. The last is read a whole vector at a time.
pub const BLOCK_LEN: usize = TERMS.len() * TERM_LEN + 64;

/// Scratch for `group`: by context, the entries of two columns in each vector.
pub type Entries<S> = [[u8x32<S>; SPANS]; CONTEXTS.len()];

/// Calls `$call::<.., ROW, USED>` with the length of a context's rows, and the part in use.
macro_rules! for_rows {
    ($context:expr, $ambiguous:expr, $call:ident$args:tt) => {
        match ($context, $ambiguous) {
            (Ahead3, true) => $call::<S, 128, 112>$args,
            (Ahead3, false) => $call::<S, 128, 64>$args,
            (Ahead2, true) => $call::<S, 32, 32>$args,
            (Ahead2, false) => $call::<S, 32, 16>$args,
            _ => $call::<S, 16, 16>$args,
        }
    };
}

/// The `$entries` of rows of `$used` bytes, whose blocks from byte `$at` on are `$blocks`.
macro_rules! pick {
    ($entries:ident as $signed:ty, $used:ident, |$at:ident| $blocks:expr) => {{
        let mut found = $entries;
        for part in 0..$used / 16 {
            let $at = 16 * part;
            let within = if $used == 16 { $entries } else { $entries & 15 };
            let here = $blocks.swizzle_dyn_within_blocks(within);
            let reaches = $entries.bitcast::<$signed>().simd_gt($at as i8 - 1);
            found = if part == 0 {
                here
            } else {
                reaches.select(here, found)
            };
        }
        found
    }};
}

/// Where a row of `ROW` bytes starts. No `u16` lies past a table's end.
#[inline(always)]
fn row_start<const ROW: usize>(row: u16) -> usize {
    row.wrapping_mul((ROW / ROW_UNIT) as u16).into()
}

/// A term over consecutive spans, from the first `USED` bytes of its row.
#[inline(always)]
fn shuffle<S: Simd, const ROW: usize, const USED: usize>(
    simd: S,
    table: &TableBytes,
    row: u16,
    entries: S::u8s,
) -> S::u8s {
    let row = &table[row_start::<ROW>(row)..][..USED];
    if USED == S::u8s::LEN {
        return S::u8s::from_slice(simd, row).swizzle_dyn(entries);
    }
    pick!(entries as S::i8s, USED, |at| S::u8s::block_splat(block(
        simd, row, at
    )))
}

#[inline(always)]
fn block<S: Simd>(simd: S, bytes: &[u8], at: usize) -> u8x16<S> {
    u8x16::from_slice(simd, &bytes[run(at, 16)])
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
            *others = S::u8s::from_slice(simd, &entries[i + wanted.start + done..][..S::u8s::LEN]);
        }
        macro_rules! each {
            ($($term:literal)*) => {$(
                let [of_i, of_j] = const { TERMS[$term].contexts(false) };
                let (row, entries) = (own[of_i as usize], others[of_j as usize]);
                for_rows!(of_j, AMBIGUOUS, shuffle(simd, &tables[$term], row, entries))
                    .store_slice(&mut block[$term * ROW_TERM_LEN + done..][..S::u8s::LEN]);
            )*};
        }
        each!(0 1 2 3 4 5 6 7 8 9 10 11 12);
        done += S::u8s::LEN;
    }
}

/// Fills `out[term][span - first_span][column - first_column]` for one group of columns.
#[inline(never)]
pub fn group<S: Simd, const OUTWARD: bool>(
    simd: S,
    strands: &Strands,
    first_column: usize,
    first_span: usize,
    entries: &mut Entries<S>,
    out: &mut [u8; BLOCK_LEN],
) {
    simd.vectorize(
        #[inline(always)]
        || {
            let reach = strands.entry_of(first_column + GROUP - 1) + SPANS;
            let mut codes: [&[u8]; CONTEXTS.len()] = Default::default();
            for (codes, all) in codes.iter_mut().zip(&strands.entries) {
                *codes = &all[first_span..][..reach];
            }
            let mut starts = [0; GROUP];
            for (lane, start) in starts.iter_mut().enumerate() {
                *start = strands.entry_of(first_column + lane) as u32;
            }
            for lane in 0..SPANS {
                let (low, high) = (starts[lane] as usize, starts[SPANS + lane] as usize);
                for (entries, codes) in entries.iter_mut().zip(codes) {
                    entries[lane] = block(simd, codes, low).combine(block(simd, codes, high));
                }
            }
            let tables = &**[&terms::INWARD, &terms::OUTWARD][usize::from(OUTWARD)];
            let mut rows = [&[0; GROUP]; CONTEXTS.len()];
            for (rows, all) in rows.iter_mut().zip(&strands.rows) {
                *rows = all[first_column..].first_chunk().expect("rows are padded");
            }
            macro_rules! each {
                ($($term:literal)*) => {$(
                    if !(OUTWARD && $term == Term::Hairpin as usize) {
                        let [of_i, of_j] = const { TERMS[$term].contexts(OUTWARD) };
                        let (rows, entries) = (rows[of_i as usize], &entries[of_j as usize]);
                        let out = out[$term * TERM_LEN..].first_chunk_mut().expect("it has room");
                        let (table, ambiguous) = (&tables[$term], strands.ambiguous);
                        for_rows!(of_j, ambiguous, transposed(simd, table, rows, entries, out));
                    }
                )*};
            }
            each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14);
        },
    )
}

/// One term for one group of columns. A vector's two blocks hold the spans of a column of either
/// half of the group, so that each block is transposed by itself. Inlined, it would pass every
/// vector through the stack.
#[inline(never)]
fn transposed<S: Simd, const ROW: usize, const USED: usize>(
    simd: S,
    table: &TableBytes,
    rows: &[u16; GROUP],
    entries: &[u8x32<S>; SPANS],
    out: &mut [u8; SPANS * GROUP],
) {
    macro_rules! shuffled {
        ($($lane:literal)*) => {[$({
            let (low, high) = (rows[$lane], rows[SPANS + $lane]);
            let (low, high) = (row_start::<ROW>(low), row_start::<ROW>(high));
            let own = entries[$lane];
            pick!(own as i8x32<S>, USED, |at| {
                block(simd, table, low + at).combine(block(simd, table, high + at))
            })
        }),*]};
    }
    macro_rules! zipped {
        ($vectors:ident, $($k:literal)*) => {[$(
            zip_blocks::<S, 0>(simd, $vectors[$k], $vectors[$k + 8]),
            zip_blocks::<S, 8>(simd, $vectors[$k], $vectors[$k + 8]),
        )*]};
    }
    simd.vectorize(
        #[inline(always)]
        || {
            let vectors = shuffled!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
            // Four perfect shuffles transpose sixteen rows.
            let vectors = zipped!(vectors, 0 1 2 3 4 5 6 7);
            let vectors = zipped!(vectors, 0 1 2 3 4 5 6 7);
            let vectors = zipped!(vectors, 0 1 2 3 4 5 6 7);
            let vectors = zipped!(vectors, 0 1 2 3 4 5 6 7);
            for span in 0..SPANS {
                vectors[span].store_slice(&mut out[span * GROUP..][..GROUP]);
            }
        },
    )
}

/// Within each block, the bytes of `a` and `b` in turn, from `FROM` on. It is one instruction.
#[inline(always)]
fn zip_blocks<S: Simd, const FROM: usize>(simd: S, a: u8x32<S>, b: u8x32<S>) -> u8x32<S> {
    // The portable form below is compiled a block at a time.
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        use std::arch::x86_64::{__m256i, _mm256_unpackhi_epi8, _mm256_unpacklo_epi8};
        fearless_simd::kernel!(
            #[inline(always)]
            fn unpack(avx2: Avx2, low: bool, a: __m256i, b: __m256i) -> __m256i {
                if low {
                    _mm256_unpacklo_epi8(a, b)
                } else {
                    _mm256_unpackhi_epi8(a, b)
                }
            }
        );
        return unpack(avx2, FROM == 0, a.into(), b.into()).simd_into(simd);
    }
    let ((a_low, a_high), (b_low, b_high)) = (a.split(), b.split());
    match FROM {
        0 => a_low.zip_low(b_low).combine(a_high.zip_low(b_high)),
        _ => a_low.zip_high(b_low).combine(a_high.zip_high(b_high)),
    }
}
