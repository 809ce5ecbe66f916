//! The three criteria, solved in a basis where both class covariances are diagonal.
//!
//! Whitening makes p1 S1 + p2 S2 the identity, so the two share their eigenvectors. One
//! eigendecomposition then gives both matrix logarithms of HDA, and a step of CDA is linear in the
//! number of columns.

use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef, Side};

use super::chernoff::Chernoff;
use super::{Moments, dot, invalid, secular};
use crate::parallel::Workers;
use crate::{Error, Result};

/// The least variance of a class, relative to the pooled one, that rounding leaves meaningful.
const LEAST_VARIANCE: f64 = 1e-12;

#[derive(Clone, Copy, PartialEq)]
pub enum Criterion {
    /// Fisher's discriminant: one direction.
    Fda,
    /// Loog and Duin 2004.
    Hda,
    /// Rueda and Herrera 2008.
    Cda,
}

impl Criterion {
    /// The projection: `d` rows, each of unit variance within the classes, on which the positive
    /// mean is the higher.
    pub fn project(self, moments: &Moments, d: usize, workers: &Workers) -> Result<Vec<f64>> {
        let width = moments.means[0].len();
        if self == Self::Fda && d != 1 {
            return invalid("FDA gives one component; use n_components=1, or HDA or CDA");
        }
        if !(1..=width).contains(&d) {
            return invalid(format!(
                "n_components is {d}, but must be from 1 to {width}, the number of columns"
            ));
        }
        let difference = moments.difference();
        let mut rows = if self == Self::Fda {
            fisher(moments, &difference)?
        } else {
            let basis = Basis::new(moments)?;
            let mut rows = basis.leading_eigenvectors(d)?;
            if self == Self::Cda && d < width {
                rows = basis.chernoff.maximise(rows, workers)?;
            }
            basis.to_original(&rows)
        };
        for row in rows.chunks_exact_mut(width) {
            if dot(row, &difference) < 0.0 {
                row.iter_mut().for_each(|value| *value = -*value);
            }
        }
        Ok(rows)
    }
}

pub(super) fn singular<E>(_: E) -> Error {
    Error::Invalid(
        "a covariance matrix is singular: columns are collinear or rows too few; raise `ridge`"
            .into(),
    )
}

fn within(moments: &Moments) -> Mat<f64> {
    let ([p1, p2], [s1, s2]) = (moments.priors, &moments.covariances);
    Mat::from_fn(s1.nrows(), s1.nrows(), |i, j| {
        p1 * s1[(i, j)] + p2 * s2[(i, j)]
    })
}

fn fisher(moments: &Moments, difference: &[f64]) -> Result<Vec<f64>> {
    let factor = within(moments).llt(Side::Lower).map_err(singular)?;
    let mut row = factor.solve(MatRef::from_column_major_slice(
        difference,
        difference.len(),
        1,
    ));
    let row = row.col_as_slice_mut(0);
    let variance = dot(row, difference);
    if variance > 0.0 {
        row.iter_mut().for_each(|value| *value /= variance.sqrt());
    } else {
        // The means coincide, and any direction is as good as another.
        row[0] = factor.L()[(0, 0)].recip();
    }
    Ok(row.to_vec())
}

/// Coordinates Uᵀ L⁻¹ x, where L Lᵀ is the pooled covariance and U diagonalises L⁻¹ S1 L⁻ᵀ.
pub struct Basis {
    lower: Mat<f64>,
    rotation: Mat<f64>,
    chernoff: Chernoff,
}

impl Basis {
    pub fn new(moments: &Moments) -> Result<Self> {
        let lower = within(moments)
            .llt(Side::Lower)
            .map_err(singular)?
            .L()
            .to_owned();
        let width = lower.nrows();
        let mut whitened = moments.covariances[0].clone();
        lower.solve_lower_triangular_in_place(whitened.as_mut());
        let mut whitened = whitened.transpose().to_owned();
        lower.solve_lower_triangular_in_place(whitened.as_mut());
        let eigen = whitened.self_adjoint_eigen(Side::Lower).map_err(singular)?;

        let difference = moments.difference();
        let mut gap = Mat::from_fn(width, 1, |i, _| difference[i]);
        lower.solve_lower_triangular_in_place(gap.as_mut());
        let rotation = eigen.U().to_owned();
        let difference = (0..width).map(|j| dot(rotation.col_as_slice(j), gap.col_as_slice(0)));
        let [p1, p2] = moments.priors;
        let variances = |of: &dyn Fn(f64) -> f64| {
            (0..width)
                .map(|j| of(eigen.S()[j]).max(LEAST_VARIANCE))
                .collect()
        };
        let chernoff = Chernoff {
            priors: moments.priors,
            difference: difference.collect(),
            variances: [variances(&|v| v), variances(&|v| (1.0 - p1 * v) / p2)],
        };
        Ok(Self {
            lower,
            rotation,
            chernoff,
        })
    }

    /// The Chernoff criterion of a projection of the original columns, and its gradient.
    pub fn criterion(&self, rows: &[f64]) -> Result<(f64, Vec<f64>)> {
        let width = self.lower.nrows();
        let d = rows.len() / width;
        let back = &self.lower * &self.rotation;
        let turned = back.transpose() * MatRef::from_column_major_slice(rows, width, d);
        let mut gradient = vec![0.0; rows.len()];
        let Some(value) = self
            .chernoff
            .evaluate(&flatten(&turned), Some(&mut gradient))
        else {
            return invalid("the rows of the projection are not independent");
        };
        Ok((
            value,
            flatten(&(back * MatRef::from_column_major_slice(&gradient, width, d))),
        ))
    }

    fn to_original(&self, rows: &[f64]) -> Vec<f64> {
        let width = self.lower.nrows();
        let rows = MatRef::from_column_major_slice(rows, width, rows.len() / width);
        let mut original = &self.rotation * rows;
        self.lower
            .transpose()
            .solve_upper_triangular_in_place(original.as_mut());
        flatten(&original)
    }

    /// HDA. In this basis its matrix is a diagonal plus m mᵀ.
    fn leading_eigenvectors(&self, d: usize) -> Result<Vec<f64>> {
        let Chernoff {
            priors: [p1, p2],
            difference: m,
            variances: [v1, v2],
        } = &self.chernoff;
        let spread = |(v1, v2): (&f64, &f64)| -(p1 * v1.ln() + p2 * v2.ln()) / (p1 * p2);
        let diagonal: Vec<f64> = v1.iter().zip(v2).map(spread).collect();
        if let Some(vectors) = secular::leading_eigenvectors(&diagonal, m, d) {
            return Ok(vectors);
        }
        let entry = |i: usize, j: usize| m[i] * m[j] + if i == j { diagonal[i] } else { 0.0 };
        let eigen = Mat::from_fn(m.len(), m.len(), entry).self_adjoint_eigen(Side::Lower);
        let eigen = eigen.map_err(singular)?;
        Ok(eigen
            .U()
            .col_iter()
            .rev()
            .take(d)
            .flat_map(|column| column.iter().copied())
            .collect())
    }
}

fn flatten(matrix: &Mat<f64>) -> Vec<f64> {
    (0..matrix.ncols())
        .flat_map(|j| matrix.col_as_slice(j))
        .copied()
        .collect()
}
