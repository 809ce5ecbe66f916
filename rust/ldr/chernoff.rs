//! CDA: gradient ascent on the Chernoff distance between the projected classes.
//!
//! With W = A Aᵀ and W_c = A S_c Aᵀ, the criterion of a projection A is
//! J = p1 p2 (A m)ᵀ W⁻¹ (A m) + ln det W − p1 ln det W_1 − p2 ln det W_2.
//! Projections are row-major, and have so few rows that Gram–Schmidt beats a matrix library.

use super::{add_multiple, dot, sum_of};
use crate::Result;
use crate::parallel::Workers;

const MAX_STEPS: usize = 5000;

/// Two classes whose pooled covariance is the identity and whose own are diagonal.
pub(super) struct Chernoff {
    pub priors: [f64; 2],
    pub difference: Vec<f64>,
    pub variances: [Vec<f64>; 2],
}

/// A = T Q, where T is unit lower triangular and Q's rows are orthogonal under some weights.
struct Orthogonal {
    rows: Vec<f64>,
    triangle: Vec<f64>,
    /// The rows' squared lengths.
    squares: Vec<f64>,
}

impl Orthogonal {
    /// `None` if the rows are not independent.
    fn new(a: &[f64], width: usize, inner: impl Fn(&[f64], &[f64]) -> f64) -> Option<Self> {
        let d = a.len() / width;
        let (mut rows, mut triangle, mut squares) = (a.to_vec(), vec![0.0; d * d], vec![0.0; d]);
        for i in 0..d {
            let (done, rest) = rows.split_at_mut(i * width);
            let (row, mut removed) = (&mut rest[..width], 0.0);
            for (j, earlier) in done.chunks_exact(width).enumerate() {
                let share = inner(row, earlier) / squares[j];
                add_multiple(row, -share, earlier);
                triangle[i * d + j] = share;
                removed += share * share * squares[j];
            }
            squares[i] = Some(inner(row, row)).filter(|&square| square > 1e-20 * removed)?;
        }
        Some(Self {
            rows,
            triangle,
            squares,
        })
    }

    fn log_determinant(&self) -> f64 {
        self.squares.iter().map(|square| square.ln()).sum()
    }

    /// W⁻¹ A, which is T⁻ᵀ times the rows divided by their squared lengths.
    fn into_solved(mut self, width: usize) -> Vec<f64> {
        let d = self.squares.len();
        for i in (0..d).rev() {
            let (row, later) = self.rows[i * width..].split_at_mut(width);
            let inverse = self.squares[i].recip();
            row.iter_mut().for_each(|value| *value *= inverse);
            for (j, later) in (i + 1..d).zip(later.chunks_exact(width)) {
                add_multiple(row, -self.triangle[j * d + i], later);
            }
        }
        self.rows
    }
}

impl Chernoff {
    /// J, and its gradient if there is a place for it. `None` if the rows are not independent.
    pub fn evaluate(&self, a: &[f64], gradient: Option<&mut [f64]>) -> Option<f64> {
        let (m, [p1, p2]) = (&self.difference, self.priors);
        let width = m.len();
        let pooled = Orthogonal::new(a, width, dot)?;
        let class = |c: usize| {
            let variances = &self.variances[c][..];
            let inner = |x: &[f64], y: &[f64]| sum_of([x, y, variances], |[x, y, v]| x * y * v);
            Orthogonal::new(a, width, inner)
        };
        let (first, second) = (class(0)?, class(1)?);
        let rows = pooled.rows.chunks_exact(width).zip(&pooled.squares);
        let distance: f64 = rows.map(|(row, square)| dot(row, m).powi(2) / square).sum();
        let value = p1 * p2 * distance + pooled.log_determinant()
            - p1 * first.log_determinant()
            - p2 * second.log_determinant();

        // ∇J = 2 p1 p2 v (m − Aᵀ v)ᵀ + 2 (W⁻¹ A − Σ p_c W_c⁻¹ A S_c), with v = W⁻¹ A m.
        if let Some(gradient) = gradient {
            let [t, t1, t2] = [pooled, first, second].map(|factors| factors.into_solved(width));
            let v: Vec<f64> = t.chunks_exact(width).map(|row| dot(row, m)).collect();
            let mut missed = m.clone();
            for (row, v) in a.chunks_exact(width).zip(&v) {
                add_multiple(&mut missed, -v, row);
            }
            let [v1, v2] = &self.variances;
            for (i, row) in gradient.chunks_exact_mut(width).enumerate() {
                for (j, slope) in row.iter_mut().enumerate() {
                    let k = i * width + j;
                    let spread = t[k] - p1 * t1[k] * v1[j] - p2 * t2[k] * v2[j];
                    *slope = 2.0 * (p1 * p2 * v[i] * missed[j] + spread);
                }
            }
        }
        Some(value)
    }

    /// J has local maxima, so this climbs both from HDA's rows and from Fisher's direction
    /// followed by all of those but the last.
    pub fn maximise(&self, hda: Vec<f64>, workers: &Workers) -> Result<Vec<f64>> {
        let fisher = [&self.difference, &hda[..hda.len() - self.difference.len()]].concat();
        let ends = [self.ascend(&fisher, workers)?, self.ascend(&hda, workers)?];
        let best = ends
            .into_iter()
            .flatten()
            .max_by(|a, b| a.0.total_cmp(&b.0));
        Ok(best.map_or(hda, |(_, rows)| rows))
    }

    fn orthonormal(&self, a: &[f64]) -> Option<Vec<f64>> {
        let width = self.difference.len();
        let Orthogonal {
            mut rows, squares, ..
        } = Orthogonal::new(a, width, dot)?;
        for (row, square) in rows.chunks_exact_mut(width).zip(squares) {
            let inverse = square.sqrt().recip();
            row.iter_mut().for_each(|value| *value *= inverse);
        }
        Some(rows)
    }

    /// Steepest ascent with a step that doubles, then halves until Armijo's condition holds.
    fn ascend(&self, start: &[f64], workers: &Workers) -> Result<Option<(f64, Vec<f64>)>> {
        let Some(mut a) = self.orthonormal(start) else {
            return Ok(None);
        };
        let (mut gradient, mut trial) = (a.clone(), a.clone());
        let (mut step, mut value) = (1.0, f64::NEG_INFINITY);
        'climb: for taken in 0..MAX_STEPS {
            if taken % 16 == 0 {
                workers.check()?;
            }
            let Some(here) = self.evaluate(&a, Some(&mut gradient)) else {
                break;
            };
            let gain = here - std::mem::replace(&mut value, here);
            let slope = dot(&gradient, &gradient);
            if slope < 1e-16 || gain < 1e-10 * value.abs().max(1.0) {
                break;
            }
            step *= 2.0;
            loop {
                trial.copy_from_slice(&a);
                add_multiple(&mut trial, step, &gradient);
                if self.evaluate(&trial, None) >= Some(value + 1e-4 * step * slope) {
                    break;
                }
                step /= 2.0;
                if step < 1e-14 {
                    break 'climb;
                }
            }
            a = self.orthonormal(&trial).unwrap_or(a);
        }
        Ok(Some((value, a)))
    }
}
