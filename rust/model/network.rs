//! A network with one hidden layer over categorical inputs, in 16-bit integers.
//!
//! Each input slot holds one symbol, so the hidden layer is a sum of one row of weights for each
//! slot. Integer sums in a fixed order give the same output on every instruction set.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x32};
use ndarray::{ArrayView3, Axis};

use crate::{Error, Result};

/// Hidden units come in blocks of one cache line.
const BLOCK: usize = 32;
/// Inputs summed side by side, so that their additions overlap.
const ABREAST: usize = 4;

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Units([i16; BLOCK]);

/// A network whose inputs have `SLOTS` slots, each holding a symbol below `SYMBOLS`.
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
        if hidden.dim() != (SLOTS, SYMBOLS, width) || width == 0 || !width.is_multiple_of(BLOCK) {
            return Err(Error::Invalid(format!(
                "invalid network: expected weights of shape ({SLOTS}, {SYMBOLS}, n) and (n,), \
                 with n a multiple of {BLOCK}"
            )));
        }
        if !(0.0..=1.0).contains(&scale) || !(-1e3..=1e3).contains(&bias) {
            let message = "invalid network: the scale or bias is out of range";
            return Err(Error::Invalid(message.into()));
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
        let blocks = self.hidden.as_chunks::<SLOTS>().0;
        for (hidden, output) in blocks.iter().zip(&self.output) {
            for (group, totals) in inputs.chunks(ABREAST).zip(totals.chunks_mut(ABREAST)) {
                let group: [_; ABREAST] = std::array::from_fn(|k| &group[k.min(group.len() - 1)]);
                let mut sums = [i16x32::splat(simd, 0); ABREAST];
                for slot in 0..SLOTS {
                    for k in 0..ABREAST {
                        let row = &hidden[slot][usize::from(group[k][slot])];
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
