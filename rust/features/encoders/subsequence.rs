//! Words with gaps, by dynamic programming.
//!
//! Reading the sequence backwards, V_j(y) is the sum over the matches of the j-letter word y of
//! δ^(the span from the current base to the match's last). A base b multiplies every V_j by δ
//! and adds δ V_(j-1)(y) to V_j(by), which is one contiguous quarter of V_j. V_k holds finished
//! matches and does not decay. The cost is O(L 4^(k-1)), against C(L, k) by enumeration.

use fearless_simd::dispatch;

use super::{Encoder, Scratch, divide, within, words};
use crate::Result;
use crate::fold::Structure;
use crate::sequence::{Base, N};

const MAX_K: i64 = 10;
/// For each base, one for its own quarter and zero for the others.
const CHOSEN: [[f64; 4]; 4] = [
    [1.0, 0.0, 0.0, 0.0],
    [0.0, 1.0, 0.0, 0.0],
    [0.0, 0.0, 1.0, 0.0],
    [0.0, 0.0, 0.0, 1.0],
];

pub struct Subsequence {
    k: usize,
    delta: f64,
    normalize: bool,
}

impl Subsequence {
    pub fn new(k: i64, delta: f64, normalize: bool) -> Result<Self> {
        Ok(Self {
            k: within("k", k, 1..=MAX_K)? as usize,
            delta: within("delta", delta, 0.0..=1.0)?,
            normalize,
        })
    }
}

/// Advances over `bases`. V_j for j < k is `partial[4^j..2 * 4^j]`, and V_k is `row`.
#[inline(always)]
fn advance(k: usize, delta: f64, bases: &[Base], partial: &mut [f64], row: &mut [f64]) {
    let last = 1 << (2 * (k - 1));
    let (partial, row) = (&mut partial[..2 * last], &mut row[..4 * last]);
    for &base in bases.iter().rev() {
        // V_j decays first, so that it already holds the factor δ when V_(j+1) takes it.
        partial[1] = delta;
        for j in 1..k {
            let size = 1 << (2 * j);
            partial[size..2 * size].iter_mut().for_each(|v| *v *= delta);
        }
        if base == N {
            continue;
        }
        let base = usize::from(base & 3);
        add(&mut row[base * last..][..last], &partial[last..]);
        for j in (1..k).rev() {
            let size = 1 << (2 * (j - 1));
            let (shorter, longer) = partial.split_at_mut(4 * size);
            let shorter = &shorter[size..2 * size];
            if size > 4 {
                add(&mut longer[base * size..][..size], shorter);
                continue;
            }
            // Storing part of a vector would stall its next load, so every quarter is written.
            for (at, sum) in longer[..4 * size].iter_mut().enumerate() {
                *sum += shorter[at % size] * CHOSEN[base][at / size];
            }
        }
    }
}

#[inline(always)]
fn add(sums: &mut [f64], terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, t)| *sum += t);
}

impl Encoder for Subsequence {
    fn columns(&self) -> usize {
        1 << (2 * self.k)
    }

    fn shortest(&self) -> usize {
        self.k
    }

    fn fill(
        &self,
        scratch: &mut Scratch,
        bases: &[Base],
        _: Option<&Structure>,
        row: &mut [f64],
    ) -> Result<bool> {
        let Self { k, delta, .. } = *self;
        let partial = &mut scratch.values;
        partial.clear();
        partial.resize(row.len() / 2, 0.0);
        for (index, part) in bases.rchunks(1024).enumerate() {
            if index > 0 {
                scratch.workers.check()?;
            }
            // A constant k unrolls every loop into whole vectors.
            dispatch!(scratch.level, _ => match k {
                2 => advance(2, delta, part, partial, row),
                3 => advance(3, delta, part, partial, row),
                4 => advance(4, delta, part, partial, row),
                _ => advance(k, delta, part, partial, row),
            });
        }
        // A match without gaps weighs 1, and has so far been given δ^k.
        let gapless = words::count(bases, k, 1.0 - delta.powi(k as i32), row);
        if self.normalize {
            divide(row, row.iter().sum());
        }
        Ok(gapless > 0 || row.iter().any(|&value| value > 0.0))
    }
}
