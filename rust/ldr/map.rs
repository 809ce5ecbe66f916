//! Explicit feature maps.

use std::f64::consts::TAU;

use fearless_simd::{Level, dispatch, prelude::*};

use super::tile::{Column, LINE, ROWS, STRIDE, VECTORS, pairs, steps, weighted_sums, write_rows};
use super::{Table, Unfit};
use crate::Result;
use crate::parallel::Workers;
use crate::simd::prefetch;

/// sin(2πu) / u as a polynomial in u², highest power first, interpolated at Chebyshev nodes.
/// The sine is within 5e-16 for |u| ≤ ¼.
const SINE: [f64; 8] = [
    -0.692_506_701_072_071_7,
    3.817_365_633_469_135,
    -15.094_506_140_734_29,
    42.058_689_953_950_94,
    -76.705_859_689_628_67,
    81.605_249_275_579_77,
    -41.341_702_240_398_284,
    TAU,
];

#[derive(PartialEq)]
pub enum Map {
    Identity,
    /// Each x, each x², then each product of two.
    Polynomial,
    /// Random Fourier features (Rahimi and Recht 2007). Angles are in turns, and `weights` has a
    /// row for each output.
    Fourier {
        weights: Vec<f64>,
        offsets: Vec<f64>,
    },
}

impl Map {
    /// From angles in radians, with a row of `weights` for each input.
    pub fn fourier(weights: &[f64], offsets: &[f64]) -> Result<Self> {
        if weights.is_empty() || !weights.len().is_multiple_of(offsets.len()) {
            return Err(Unfit::Mismatched.into());
        }
        let by_output = (0..offsets.len()).flat_map(|j| weights[j..].iter().step_by(offsets.len()));
        Ok(Self::Fourier {
            weights: by_output.map(|weight| weight / TAU).collect(),
            offsets: offsets.iter().map(|offset| offset / TAU).collect(),
        })
    }

    /// The number of columns that the map makes of `inputs`.
    pub fn width(&self, inputs: usize) -> Result<usize> {
        match self {
            Self::Identity => Ok(inputs),
            Self::Polynomial => Ok(inputs * (inputs + 3) / 2),
            Self::Fourier { weights, offsets } if weights.len() == inputs * offsets.len() => {
                Ok(offsets.len())
            }
            Self::Fourier { .. } => Err(Unfit::Mismatched.into()),
        }
    }

    /// Maps `rows` rows of the tile that `load` writes, and subtracts `pivot`. `inputs` is room for
    /// that tile.
    pub(super) fn fill(
        &self,
        level: Level,
        load: impl FnOnce(&mut [Column]),
        inputs: &mut [Column],
        (rows, pivot): (usize, &[f64]),
        mapped: &mut [Column],
    ) {
        match self {
            Self::Identity => load(mapped),
            Self::Polynomial => {
                let (linear, products) = mapped.split_at_mut(inputs.len());
                load(linear);
                multiply(level, linear, products);
            }
            Self::Fourier { weights, offsets } => {
                load(inputs);
                return fourier(level, (inputs, rows), (weights, offsets), pivot, mapped);
            }
        }
        dispatch!(level, _ => {
            for (column, pivot) in mapped.iter_mut().zip(pivot) {
                for value in &mut column[..rows] {
                    *value -= pivot;
                }
            }
        });
    }

    /// Maps a whole table into `out`, row-major.
    pub fn transform(
        &self,
        level: Level,
        table: Table,
        out: &mut [f64],
        workers: &Workers,
    ) -> Result<()> {
        let width = self.width(table.width)?;
        if out.len() != table.rows() * width {
            return Err(Unfit::Mismatched.into());
        }
        let mut inputs = vec![Column::ZERO; table.width];
        let (mut mapped, origin) = (vec![Column::ZERO; width], vec![0.0; width]);
        for (index, out) in out.chunks_mut(ROWS * width).enumerate() {
            workers.check()?;
            let load = |tile: &mut _| table.gather(index * ROWS..table.rows(), tile);
            self.fill(
                level,
                load,
                &mut inputs,
                (out.len() / width, &origin),
                &mut mapped,
            );
            write_rows(&mapped, out);
        }
        Ok(())
    }
}

fn multiply(level: Level, inputs: &[Column], products: &mut [Column]) {
    let n = inputs.len();
    let crossed = (0..n).flat_map(|i| (i + 1..n).map(move |j| (i, j)));
    let pairs = (0..n).map(|i| (i, i)).chain(crossed);
    dispatch!(level, _ => {
        for ((i, j), product) in pairs.zip(products) {
            for row in 0..ROWS {
                product[row] = inputs[i][row] * inputs[j][row];
            }
        }
    });
}

fn fourier(
    level: Level,
    inputs: (&[Column], usize),
    (weights, offsets): (&[f64], &[f64]),
    pivot: &[f64],
    out: &mut [Column],
) {
    let amplitude = (2.0 / offsets.len() as f64).sqrt();
    let sine = SINE.map(|coefficient| coefficient * amplitude);
    let mut reduced = [Column::ZERO; 2];
    dispatch!(level, simd => {
        for [first, second] in pairs(offsets.len()) {
            angles(simd, inputs, (weights, offsets), [first, second], &mut reduced);
            for (output, reduced) in (first..second + 1).zip(&reduced) {
                sines(simd, (reduced, inputs.1), &sine, pivot[output], &mut out[output]);
            }
        }
    });
}

/// Angles in turns reduce exactly: cos 2πt = sin 2πu, with u = ¼ − |t − round t|. This writes u.
#[inline(always)]
fn angles<S: Simd>(
    simd: S,
    (inputs, rows): (&[Column], usize),
    map: (&[f64], &[f64]),
    pair: [usize; 2],
    out: &mut [Column; 2],
) {
    for row in steps::<S>(rows) {
        let turns = weighted_sums::<S, false>(simd, (inputs, row), map, pair);
        for (turns, out) in turns.iter().zip(&mut *out) {
            for (i, &t) in turns.iter().enumerate() {
                let u = S::f64s::splat(simd, 0.25) - (t - t.round_ties_even()).abs();
                out.store::<S>(row + i * S::f64s::LEN, u);
            }
        }
    }
}

/// `out` = sin 2πu − `pivot`.
#[inline(always)]
fn sines<S: Simd>(
    simd: S,
    (u, rows): (&Column, usize),
    sine: &[f64; 8],
    pivot: f64,
    out: &mut Column,
) {
    let lanes = S::f64s::LEN;
    for row in steps::<S>(rows) {
        let mut sums = [S::f64s::splat(simd, sine[0]); VECTORS];
        let mut squares = sums;
        for (i, square) in squares.iter_mut().enumerate() {
            *square = u.load(simd, row + i * lanes) * u.load(simd, row + i * lanes);
            if (i * lanes).is_multiple_of(LINE) {
                // The columns of a kept tile come from far down the cache.
                prefetch(&out[..], 2 * STRIDE + row + i * lanes);
            }
        }
        for &coefficient in &sine[1..] {
            for (sum, &square) in sums.iter_mut().zip(&squares) {
                *sum = sum.mul_add(square, coefficient);
            }
        }
        for (i, &sum) in sums.iter().enumerate() {
            out.store::<S>(row + i * lanes, sum * u.load(simd, row + i * lanes) - pivot);
        }
    }
}
