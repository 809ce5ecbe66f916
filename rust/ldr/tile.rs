//! A tile is a slice of columns, each holding one feature of up to [`ROWS`] rows.

use std::ops::{Deref, DerefMut};

use fearless_simd::prelude::*;

/// Small enough that a tile of some twenty columns stays in the first-level cache.
pub const ROWS: usize = 128;
/// Vectors in flight at once, to hide the latency of a chain of multiply-adds.
pub const UNROLL: usize = 8;

/// Values past a tile's last row are arbitrary.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Column([f64; ROWS]);

// SAFETY: a column is an array of floats, and its size is a multiple of its alignment.
unsafe impl bytemuck::Zeroable for Column {}
// SAFETY: as above, there is no padding and every bit pattern is valid.
unsafe impl bytemuck::Pod for Column {}

impl Column {
    pub const ZERO: Self = Self([0.0; ROWS]);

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

/// `offset + Σ weight × column`, for [`UNROLL`] vectors of rows from `row`.
#[inline(always)]
pub fn weighted_sum<S: Simd>(
    simd: S,
    tile: &[Column],
    weights: &[f64],
    offset: f64,
    row: usize,
) -> [S::f64s; UNROLL] {
    let mut sums = [S::f64s::splat(simd, offset); UNROLL];
    for (column, &weight) in tile.iter().zip(weights) {
        let weight = S::f64s::splat(simd, weight);
        for (i, sum) in sums.iter_mut().enumerate() {
            *sum = column
                .load(simd, row + i * S::f64s::LEN)
                .mul_add(weight, *sum);
        }
    }
    sums
}

/// `out = offset + Σ weight × column`.
#[inline(always)]
pub fn combine<S: Simd>(simd: S, tile: &[Column], weights: &[f64], offset: f64, out: &mut Column) {
    for step in 0..ROWS / (UNROLL * S::f64s::LEN) {
        let row = step * UNROLL * S::f64s::LEN;
        let sums = weighted_sum(simd, tile, weights, offset, row);
        for (i, &sum) in sums.iter().enumerate() {
            out.store::<S>(row + i * S::f64s::LEN, sum);
        }
    }
}

/// Writes a tile's first rows to `out`, row by row.
pub fn write_rows(tile: &[Column], out: &mut [f64]) {
    for (i, row) in (0..ROWS).zip(out.chunks_exact_mut(tile.len())) {
        for (value, column) in row.iter_mut().zip(tile) {
            *value = column[i];
        }
    }
}
