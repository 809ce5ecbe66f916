//! Explicit feature maps.

use std::f64::consts::TAU;

use fearless_simd::{Level, dispatch, prelude::*};

use super::tile::{Column, ROWS, UNROLL, weighted_sum, write_rows};
use super::{Table, invalid};
use crate::Result;
use crate::parallel::Workers;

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
            return invalid("the RBF map's weights do not match its offsets");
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
            Self::Fourier { .. } => invalid(format!("the RBF map is not for {inputs} columns")),
        }
    }

    /// Fills `mapped` from the tile that `load` writes. `inputs` is room for that tile.
    pub(super) fn fill(
        &self,
        level: Level,
        load: impl FnOnce(&mut [Column]),
        inputs: &mut [Column],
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
                fourier(level, inputs, weights, offsets, mapped);
            }
        }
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
            return invalid("the output has the wrong shape");
        }
        let mut inputs = vec![Column::ZERO; table.width];
        let mut mapped = vec![Column::ZERO; width];
        for (index, out) in out.chunks_mut(ROWS * width).enumerate() {
            workers.check()?;
            let load = |tile: &mut _| table.gather(index * ROWS..table.rows(), tile);
            self.fill(level, load, &mut inputs, &mut mapped);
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

fn fourier(level: Level, inputs: &[Column], weights: &[f64], offsets: &[f64], out: &mut [Column]) {
    let amplitude = (2.0 / offsets.len() as f64).sqrt();
    let sine = SINE.map(|coefficient| coefficient * amplitude);
    dispatch!(level, simd => {
        for ((weights, &offset), out) in weights.chunks_exact(inputs.len()).zip(offsets).zip(out) {
            cosines(simd, inputs, weights, offset, &sine, out);
        }
    });
}

/// Angles in turns reduce exactly: cos 2πt = sin 2π(¼ − |t − round t|).
#[inline(always)]
fn cosines<S: Simd>(
    simd: S,
    inputs: &[Column],
    weights: &[f64],
    offset: f64,
    sine: &[f64; 8],
    out: &mut Column,
) {
    for step in 0..ROWS / (UNROLL * S::f64s::LEN) {
        let row = step * UNROLL * S::f64s::LEN;
        let mut angles = weighted_sum(simd, inputs, weights, offset, row);
        let mut squares = angles;
        for (angle, square) in angles.iter_mut().zip(&mut squares) {
            *angle = S::f64s::splat(simd, 0.25) - (*angle - angle.round_ties_even()).abs();
            *square = *angle * *angle;
        }
        let mut sums = [S::f64s::splat(simd, sine[0]); UNROLL];
        for &coefficient in &sine[1..] {
            let coefficient = S::f64s::splat(simd, coefficient);
            for (sum, &square) in sums.iter_mut().zip(&squares) {
                *sum = sum.mul_add(square, coefficient);
            }
        }
        for i in 0..UNROLL {
            out.store::<S>(row + i * S::f64s::LEN, sums[i] * angles[i]);
        }
    }
}
