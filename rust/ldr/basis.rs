//! The three criteria, solved in a basis where both class covariances are diagonal.
//!
//! Whitening makes p1 S1 + p2 S2 the identity, so the two share their eigenvectors. One
//! eigendecomposition then gives both matrix logarithms of HDA, and a step of CDA is linear in the
//! number of columns.

use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef, Side};
use fearless_simd::Level;

use super::chernoff::Chernoff;
use super::{Moments, Unfit, add_multiple, dot, eigen, secular};
use crate::Result;
use crate::parallel::Workers;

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
    /// A projection for each of some moments of one width: `d` rows, each of unit variance within
    /// the classes, on which the positive mean is the higher.
    pub fn project(
        self,
        level: Level,
        moments: &[Moments],
        d: usize,
        workers: &Workers,
    ) -> Result<Vec<Vec<f64>>> {
        let width = moments[0].means[0].len();
        if self == Self::Fda && d != 1 {
            return Err(Unfit::OneComponent.into());
        }
        if !(1..=width).contains(&d) {
            return Err(Unfit::Components { wanted: d, width }.into());
        }
        let spread = |basis: &Basis| {
            let mut rows = basis.leading_eigenvectors(d)?;
            if self == Self::Cda && d < width {
                rows = basis.chernoff.maximise(rows, workers)?;
            }
            Ok(basis.to_original(&rows))
        };
        let mut projections: Vec<_> = match self {
            Self::Fda => moments.iter().map(fisher).collect::<Result<_>>(),
            _ => Basis::each(level, moments)?.iter().map(spread).collect(),
        }?;
        for (rows, moments) in projections.iter_mut().zip(moments) {
            let difference = moments.difference();
            for row in rows.chunks_exact_mut(width) {
                if dot(row, &difference) < 0.0 {
                    row.iter_mut().for_each(|value| *value = -*value);
                }
            }
        }
        Ok(projections)
    }
}

fn fisher(moments: &Moments) -> Result<Vec<f64>> {
    let (pooled, difference) = (moments.pooled(), moments.difference());
    let n = difference.len();
    let factor = MatRef::from_column_major_slice(&pooled, n, n).llt(Side::Lower);
    let factor = factor.or(Err(Unfit::Singular))?;
    let mut row = factor.solve(MatRef::from_column_major_slice(&difference, n, 1));
    let row = row.col_as_slice_mut(0);
    let variance = dot(row, &difference);
    if variance > 0.0 {
        row.iter_mut().for_each(|value| *value /= variance.sqrt());
    } else {
        // The means coincide, and any direction is as good as another.
        row[0] = factor.L()[(0, 0)].recip();
    }
    Ok(row.to_vec())
}

/// Coordinates in which the pooled covariance is the identity, and each class's is diagonal.
pub struct Basis {
    /// A row for each coordinate, over the original columns.
    axes: Vec<f64>,
    chernoff: Chernoff,
}

impl Basis {
    /// The basis of each of some moments of one width.
    fn each(level: Level, moments: &[Moments]) -> Result<Vec<Self>> {
        let width = moments[0].means[0].len();
        let pencils = moments
            .iter()
            .map(|of| (&of.covariances[0][..], of.pooled()));
        let solved = eigen::solve(level, &pencils.collect::<Vec<_>>(), width)?;
        let basis = |(moments, eigen): (&Moments, eigen::Eigen)| {
            let ([p1, p2], difference) = (moments.priors, moments.difference());
            let first = eigen.values.iter().map(|v| v.max(LEAST_VARIANCE));
            let second = eigen
                .values
                .iter()
                .map(|v| ((1.0 - p1 * v) / p2).max(LEAST_VARIANCE));
            let chernoff = Chernoff {
                priors: moments.priors,
                difference: times(&eigen.vectors, &difference),
                variances: [first.collect(), second.collect()],
            };
            let axes = eigen.vectors;
            Self { axes, chernoff }
        };
        Ok(moments.iter().zip(solved).map(basis).collect())
    }

    /// The Chernoff criterion of a projection of the original columns, and its gradient.
    pub fn criterion(level: Level, moments: &Moments, rows: &[f64]) -> Result<(f64, Vec<f64>)> {
        let basis = Self::each(level, std::slice::from_ref(moments))?.remove(0);
        let (width, pooled) = (moments.means[0].len(), moments.pooled());
        // The inverse of the axes is their transpose times the pooled covariance.
        let turn = |row: &[f64]| times(&basis.axes, &times(&pooled, row));
        let turned: Vec<_> = rows.chunks_exact(width).flat_map(turn).collect();
        let mut gradient = vec![0.0; turned.len()];
        let value = basis.chernoff.evaluate(&turned, Some(&mut gradient));
        let gradient = basis.to_original(&gradient);
        let back = gradient
            .chunks_exact(width)
            .flat_map(|row| times(&pooled, row));
        Ok((value.ok_or(Unfit::DependentRows)?, back.collect()))
    }

    fn to_original(&self, rows: &[f64]) -> Vec<f64> {
        let width = self.chernoff.difference.len();
        let mut original = vec![0.0; rows.len()];
        for (sum, row) in original
            .chunks_exact_mut(width)
            .zip(rows.chunks_exact(width))
        {
            for (&weight, axis) in row.iter().zip(self.axes.chunks_exact(width)) {
                add_multiple(sum, weight, axis);
            }
        }
        original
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
        let eigen = eigen.or(Err(Unfit::Singular))?;
        Ok(eigen
            .U()
            .col_iter()
            .rev()
            .take(d)
            .flat_map(|column| column.iter().copied())
            .collect())
    }
}

fn times(matrix: &[f64], vector: &[f64]) -> Vec<f64> {
    let rows = matrix.chunks_exact(vector.len());
    rows.map(|row| dot(row, vector)).collect()
}
