//! A network with one hidden layer over categorical inputs, in 16-bit integers.
//!
//! Each input slot holds one symbol, so the hidden layer is a sum of one row of weights for each
//! slot. Integer sums in a fixed order give the same output on every instruction set.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x32};
use ndarray::{ArrayView3, Axis};

use crate::{Refusal, Result};

#[derive(Debug, thiserror::Error)]
pub enum InvalidNetwork {
    #[error(
        "invalid network: expected weights of shape (at most {0}, {1}, n) and (n,), with n a \
         multiple of {BLOCK}"
    )]
    Shape(usize, usize),
    #[error("invalid network: the scale or bias is out of range")]
    Range,
}

impl Refusal for InvalidNetwork {}

/// Hidden units come in blocks of one cache line.
pub const BLOCK: usize = 32;
/// Inputs summed side by side, so that their additions overlap.
const ABREAST: usize = 4;

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Units([i16; BLOCK]);

/// A network whose inputs have `SLOTS` slots, each holding a symbol below `SYMBOLS`. It reads as
/// many of the first slots as it has weights for.
#[derive(Clone, Debug)]
pub struct Network<const SLOTS: usize, const SYMBOLS: usize> {
    /// Block after block, slot after slot.
    hidden: Vec<[Units; SYMBOLS]>,
    output: Vec<Units>,
    scale: f64,
    bias: f64,
}

impl<const SLOTS: usize, const SYMBOLS: usize> Network<SLOTS, SYMBOLS> {
    /// The output is `bias + scale * Σ_u output[u] * max(0, Σ_s hidden[s, input[s], u])`.
    pub fn new(hidden: ArrayView3<i16>, output: &[i16], scale: f64, bias: f64) -> Result<Self> {
        let width = output.len();
        let slots = hidden.dim().0.clamp(1, SLOTS);
        if hidden.dim() != (slots, SYMBOLS, width) || width == 0 || !width.is_multiple_of(BLOCK) {
            return Err(InvalidNetwork::Shape(SLOTS, SYMBOLS).into());
        }
        if !(0.0..=1.0).contains(&scale) || !(-1e3..=1e3).contains(&bias) {
            return Err(InvalidNetwork::Range.into());
        }
        let mut rows = Vec::new();
        for block in hidden.axis_chunks_iter(Axis(2), BLOCK) {
            rows.extend(block.outer_iter().map(|slot| {
                std::array::from_fn(|symbol| Units(std::array::from_fn(|u| slot[[symbol, u]])))
            }));
        }
        Ok(Self {
            hidden: rows,
            output: output.as_chunks().0.iter().copied().map(Units).collect(),
            scale,
            bias,
        })
    }

    /// How many slots it reads.
    pub fn slots(&self) -> usize {
        self.hidden.len() / self.output.len()
    }

    /// Replaces `outputs` with the output for each input.
    pub fn predict(&self, level: Level, inputs: &[[u8; SLOTS]], outputs: &mut Vec<f64>) {
        outputs.clear();
        outputs.resize(inputs.len(), 0.0);
        dispatch!(level, simd => self.accumulate(simd, inputs, outputs));
        for output in outputs {
            *output = self.bias + self.scale * *output;
        }
    }

    #[inline(always)]
    fn accumulate<S: Simd>(&self, simd: S, inputs: &[[u8; SLOTS]], totals: &mut [f64]) {
        let blocks = self.hidden.chunks_exact(self.slots());
        for (hidden, output) in blocks.zip(&self.output) {
            for (group, totals) in inputs.chunks(ABREAST).zip(totals.chunks_mut(ABREAST)) {
                let group: [_; ABREAST] = std::array::from_fn(|k| &group[k.min(group.len() - 1)]);
                let mut sums = [i16x32::splat(simd, 0); ABREAST];
                for (slot, rows) in (0..SLOTS).zip(hidden) {
                    for k in 0..ABREAST {
                        let row = &rows[usize::from(group[k][slot])];
                        sums[k] = sums[k].saturating_add(i16x32::from_slice(simd, &row.0));
                    }
                }
                for (total, sum) in totals.iter_mut().zip(sums) {
                    // Each product is below 2^30, so 32 of them fit after the shift.
                    let mut weighted = 0;
                    for (&unit, &weight) in sum.as_slice().iter().zip(&output.0) {
                        weighted += (i32::from(unit.max(0)) * i32::from(weight)) >> 4;
                    }
                    *total += 16.0 * f64::from(weighted);
                }
            }
        }
    }
}

/// For fitting, in floating point: each input's sum of one of `rows` for each slot. `rows` has
/// `symbols` rows for each slot of an input.
pub fn sum_rows(
    level: Level,
    rows: &[[f32; BLOCK]],
    symbols: usize,
    inputs: &[u8],
) -> Vec<[f32; BLOCK]> {
    let inputs = inputs.chunks_exact(rows.len() / symbols);
    let mut sums = vec![[0.0; BLOCK]; inputs.len()];
    dispatch!(level, _simd => for (input, total) in inputs.zip(&mut sums) {
        let mut sum = [0.0; BLOCK];
        for (rows, &symbol) in rows.chunks_exact(symbols).zip(input) {
            add(&mut sum, &rows[usize::from(symbol)]);
        }
        *total = sum;
    });
    sums
}

/// The transpose of [`sum_rows`]: adds each input's value to the rows that it selects.
pub fn spread_rows(
    level: Level,
    rows: &mut [[f32; BLOCK]],
    symbols: usize,
    inputs: &[u8],
    values: &[[f32; BLOCK]],
) {
    let inputs = inputs.chunks_exact(rows.len() / symbols);
    dispatch!(level, _simd => for (input, &value) in inputs.zip(values) {
        for (rows, &symbol) in rows.chunks_exact_mut(symbols).zip(input) {
            add(&mut rows[usize::from(symbol)], &value);
        }
    });
}

#[inline(always)]
fn add(sum: &mut [f32; BLOCK], row: &[f32; BLOCK]) {
    for (sum, value) in sum.iter_mut().zip(row) {
        *sum += value;
    }
}
