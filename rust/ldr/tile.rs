//! A tile is a slice of columns, each holding one feature of up to [`ROWS`] rows.

use std::ops::{Deref, DerefMut};

use fearless_simd::prelude::*;

use crate::simd::prefetch;

/// Small enough that a tile of some twenty columns stays in the first-level cache.
pub const ROWS: usize = 128;
/// The vectors of a column that are in flight at once, to hide the latency of multiply-adds.
pub const VECTORS: usize = 4;
/// The values in a cache line.
pub const LINE: usize = 8;
/// From one column to the next, in values.
pub const STRIDE: usize = ROWS + LINE;

/// Values past a tile's last row are arbitrary. A spare line keeps the same rows of different
/// columns out of one set of the cache.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Column([f64; ROWS], [f64; LINE]);

// SAFETY: a column is two arrays of floats, and its size is a multiple of its alignment.
unsafe impl bytemuck::Zeroable for Column {}
// SAFETY: as above, there is no padding and every bit pattern is valid.
unsafe impl bytemuck::Pod for Column {}

impl Column {
    pub const ZERO: Self = Self([0.0; ROWS], [0.0; LINE]);

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, row: usize) -> S::f64s {
        S::f64s::from_slice(simd, &self.0[row..row + S::f64s::LEN])
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, row: usize, values: S::f64s) {
        values.store_slice(&mut self.0[row..row + S::f64s::LEN]);
    }
}

impl Deref for Column {
    type Target = [f64; ROWS];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Column {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// The first `len` columns of a reused buffer.
pub fn claim(buffer: &mut Vec<Column>, len: usize) -> &mut [Column] {
    if buffer.len() < len {
        buffer.resize(len, Column::ZERO);
    }
    &mut buffer[..len]
}

/// The first row of each step of [`VECTORS`] vectors that it takes to cover `rows`.
#[inline(always)]
pub fn steps<S: Simd>(rows: usize) -> impl Iterator<Item = usize> {
    // The remainder changes nothing, but shows the compiler that a step lies within a column.
    (0..rows.div_ceil(VECTORS * S::f64s::LEN)).map(|step| step * VECTORS * S::f64s::LEN % ROWS)
}

/// The numbers below `count` in twos. An odd last one is repeated.
#[inline(always)]
pub fn pairs(count: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..count.div_ceil(2)).map(move |k| [2 * k, (2 * k + 1).min(count - 1)])
}

/// One step of `offset + Σ weight × column`, for two rows of `weights`, which share their loads.
/// With `AHEAD`, it asks for the same step of the tile that follows in memory.
#[inline(always)]
pub fn weighted_sums<S: Simd, const AHEAD: bool>(
    simd: S,
    (tile, row): (&[Column], usize),
    (weights, offsets): (&[f64], &[f64]),
    pair: [usize; 2],
) -> [[S::f64s; VECTORS]; 2] {
    let (lanes, n) = (S::f64s::LEN, tile.len());
    let mut first = [S::f64s::splat(simd, offsets[pair[0]]); VECTORS];
    let mut second = [S::f64s::splat(simd, offsets[pair[1]]); VECTORS];
    let weights = weights[pair[0] * n..][..n]
        .iter()
        .zip(&weights[pair[1] * n..][..n]);
    for (column, (&a, &b)) in tile.iter().zip(weights) {
        for i in 0..VECTORS {
            if AHEAD && (i * lanes).is_multiple_of(LINE) {
                prefetch(&column[..], n * STRIDE + row + i * lanes);
            }
            let value = column.load(simd, row + i * lanes);
            (first[i], second[i]) = (value.mul_add(a, first[i]), value.mul_add(b, second[i]));
        }
    }
    [first, second]
}

/// Writes a tile's first rows to `out`, row by row.
pub fn write_rows(tile: &[Column], out: &mut [f64]) {
    for (i, row) in (0..ROWS).zip(out.chunks_exact_mut(tile.len())) {
        for (value, column) in row.iter_mut().zip(tile) {
            *value = column[i];
        }
    }
}
