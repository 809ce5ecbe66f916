//! Bayes rules for two Gaussian classes in the projected space.

use fearless_simd::{Level, dispatch, prelude::*};

use super::tile::{Column, VECTORS, pairs, steps, weighted_sums};
use super::{Moments, Unfit, dot};
use crate::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// Both classes have the pooled covariance.
    Linear,
    /// Each class has its own.
    Quadratic,
}

/// The log-likelihood ratio of a projected point y: yᵀ `quadratic` y + `linear` · y + `constant`.
pub struct Boundary {
    pub quadratic: Vec<f64>,
    pub linear: Vec<f64>,
    pub constant: f64,
}

impl Boundary {
    /// For points projected by `rows` and centred midway between the class means.
    pub(super) fn new(rule: Rule, moments: &Moments, rows: &[f64]) -> Result<Self> {
        let difference = moments.difference();
        let (width, [p1, p2]) = (difference.len(), moments.priors);
        let half: Vec<f64> = rows
            .chunks_exact(width)
            .map(|row| dot(row, &difference) / 2.0)
            .collect();
        let d = half.len();
        let mut covariances = moments.covariances.each_ref().map(|s| {
            let mut projected = Vec::with_capacity(d * d);
            for a in rows.chunks_exact(width) {
                let turned: Vec<_> = s.chunks_exact(width).map(|row| dot(row, a)).collect();
                projected.extend(rows.chunks_exact(width).map(|b| dot(b, &turned)));
            }
            projected
        });
        if rule == Rule::Linear {
            let [w1, w2] = &covariances;
            let pooled: Vec<_> = w1.iter().zip(w2).map(|(a, b)| p1 * a + p2 * b).collect();
            covariances = [pooled.clone(), pooled];
        }
        let mut boundary = Self {
            quadratic: vec![0.0; d * d],
            linear: vec![0.0; d],
            constant: 0.0,
        };
        for (mut precision, sign) in covariances.into_iter().zip([1.0, -1.0]) {
            let log_determinant = invert(&mut precision, d)?;
            boundary.constant -= sign * log_determinant / 2.0;
            for (i, row) in precision.chunks_exact(d).enumerate() {
                for (sum, value) in boundary.quadratic[i * d..].iter_mut().zip(row) {
                    *sum -= sign * value / 2.0;
                }
                let pull = dot(row, &half);
                boundary.linear[i] += pull;
                boundary.constant -= sign * pull * half[i] / 2.0;
            }
        }
        Ok(boundary)
    }

    pub(super) fn score(&self, level: Level, points: &[Column], rows: usize, scores: &mut Column) {
        dispatch!(level, simd => self.score_with(simd, points, rows, scores));
    }

    #[inline(always)]
    fn score_with<S: Simd>(&self, simd: S, points: &[Column], rows: usize, scores: &mut Column) {
        let (lanes, terms) = (S::f64s::LEN, (&self.quadratic[..], &self.linear[..]));
        for row in steps::<S>(rows) {
            let mut sums = [S::f64s::splat(simd, self.constant); VECTORS];
            for [first, second] in pairs(points.len()) {
                let [slopes, others] =
                    weighted_sums::<S, false>(simd, (points, row), terms, [first, second]);
                for (i, sum) in sums.iter_mut().enumerate() {
                    *sum += slopes[i] * points[first].load(simd, row + i * lanes);
                    if second != first {
                        *sum += others[i] * points[second].load(simd, row + i * lanes);
                    }
                }
            }
            for (i, &sum) in sums.iter().enumerate() {
                scores.store::<S>(row + i * lanes, sum);
            }
        }
    }
}

/// Inverts a positive definite matrix in place, by Gauss and Jordan, and returns the logarithm of
/// its determinant. With two or three rows, a library's call costs far more than this.
fn invert(matrix: &mut [f64], d: usize) -> Result<f64> {
    let mut log_determinant = 0.0;
    for k in 0..d {
        let pivot = Some(matrix[k * d + k]).filter(|&pivot| pivot > 0.0);
        let pivot = pivot.ok_or(Unfit::Singular)?;
        log_determinant += pivot.ln();
        let (above, rest) = matrix.split_at_mut(k * d);
        let (row, below) = rest.split_at_mut(d);
        row[k] = 1.0;
        row.iter_mut().for_each(|value| *value /= pivot);
        for other in above.chunks_exact_mut(d).chain(below.chunks_exact_mut(d)) {
            let factor = std::mem::take(&mut other[k]);
            super::add_multiple(other, -factor, row);
        }
    }
    Ok(log_determinant)
}
