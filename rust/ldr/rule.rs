//! Bayes rules for two Gaussian classes in the projected space.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, MatRef, Side};
use fearless_simd::{Level, dispatch};

use super::basis::singular;
use super::tile::{Column, ROWS, combine};
use super::{Moments, dot};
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
        let a = MatRef::from_column_major_slice(rows, width, d);
        let mut covariances = moments
            .covariances
            .each_ref()
            .map(|s| a.transpose() * (s * a));
        if rule == Rule::Linear {
            let [w1, w2] = &covariances;
            let pooled = Mat::from_fn(d, d, |i, j| p1 * w1[(i, j)] + p2 * w2[(i, j)]);
            covariances = [pooled.clone(), pooled];
        }
        let mut boundary = Self {
            quadratic: vec![0.0; d * d],
            linear: vec![0.0; d],
            constant: 0.0,
        };
        for (covariance, sign) in covariances.iter().zip([1.0, -1.0]) {
            let factor = covariance.llt(Side::Lower).map_err(singular)?;
            let precision = factor.inverse();
            for i in 0..d {
                let row = precision.col_as_slice(i);
                for (sum, value) in boundary.quadratic[i * d..].iter_mut().zip(row) {
                    *sum -= sign * value / 2.0;
                }
                let pull = dot(row, &half);
                boundary.linear[i] += pull;
                boundary.constant -= sign * (pull * half[i] / 2.0 + factor.L()[(i, i)].ln());
            }
        }
        Ok(boundary)
    }

    pub(super) fn score(&self, level: Level, points: &[Column], scores: &mut Column) {
        dispatch!(level, simd => {
            let mut slopes = Column::ZERO;
            scores.fill(self.constant);
            for (i, weights) in self.quadratic.chunks_exact(points.len()).enumerate() {
                combine(simd, points, weights, self.linear[i], &mut slopes);
                for row in 0..ROWS {
                    scores[row] += slopes[row] * points[i][row];
                }
            }
        });
    }
}
