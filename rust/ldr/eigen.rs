//! Generalised symmetric eigenproblems: S v = λ W v, with W positive definite.
//!
//! A search solves some hundred thousand of these, each with about twenty columns. One alone is a
//! chain of square roots and divisions, so several are solved at once, one in each SIMD lane.

use faer::{Mat, MatRef, Side};
use fearless_simd::{Level, dispatch, prelude::*};

use super::Unfit;

/// Past this width the lanes outgrow the cache, and faer's blocked routines are faster.
const NARROW: usize = 96;
/// QL sweeps for one eigenvalue. Two or three are usual.
const MAX_SWEEPS: usize = 60;

/// S and W.
pub(super) type Pencil<'a> = (&'a [f64], Vec<f64>);

pub(super) struct Eigen {
    /// In no particular order.
    pub values: Vec<f64>,
    /// A row v for each value, with vᵀ W v = 1.
    pub vectors: Vec<f64>,
}

/// Solves problems of `n` columns. A solution does not depend on the other problems.
pub(super) fn solve(level: Level, problems: &[Pencil], n: usize) -> Result<Vec<Eigen>, Unfit> {
    if n > NARROW {
        return problems.iter().map(|one| solve_wide(one, n)).collect();
    }
    dispatch!(level, simd => solve_in_lanes(simd, problems, n))
}

fn solve_wide((s, w): &Pencil, n: usize) -> Result<Eigen, Unfit> {
    let square = |values| MatRef::<f64>::from_column_major_slice(values, n, n);
    let factor = square(w).llt(Side::Lower).or(Err(Unfit::Singular))?;
    let mut whitened: Mat<f64> = square(s).to_owned();
    for _ in 0..2 {
        factor.L().solve_lower_triangular_in_place(&mut whitened);
        whitened = whitened.transpose().to_owned();
    }
    let eigen = whitened.self_adjoint_eigen(Side::Lower);
    let eigen = eigen.or(Err(Unfit::Singular))?;
    let mut vectors = eigen.U().to_owned();
    let upper = factor.L().transpose();
    upper.solve_upper_triangular_in_place(&mut vectors);
    let columns = (0..n).flat_map(|j| vectors.col_as_slice(j));
    Ok(Eigen {
        values: (0..n).map(|j| eigen.S()[j]).collect(),
        vectors: columns.copied().collect(),
    })
}

#[inline(always)]
fn solve_in_lanes<S: Simd>(simd: S, problems: &[Pencil], n: usize) -> Result<Vec<Eigen>, Unfit> {
    let zero = S::f64s::splat(simd, 0.0);
    let mut memory = vec![zero; 3 * n * n + 3 * n];
    let mut solved = Vec::with_capacity(problems.len());
    for batch in problems.chunks(S::f64s::LEN) {
        let (s, rest) = memory.split_at_mut(n * n);
        let (w, rest) = rest.split_at_mut(n * n);
        let (vectors, rest) = rest.split_at_mut(n * n);
        let (values, rest) = rest.split_at_mut(n);
        let (off_diagonal, spare) = rest.split_at_mut(n);
        for lane in 0..S::f64s::LEN {
            let problem = &batch[lane.min(batch.len() - 1)];
            for (lanes, source) in [(&mut *s, problem.0), (&mut *w, &problem.1)] {
                for (cell, &value) in lanes.iter_mut().zip(source) {
                    cell[lane] = value;
                }
            }
        }
        inverse_root(simd, w, vectors, n)?;
        whiten(simd, s, vectors, w, spare);
        tridiagonalise(simd, w, vectors, (values, off_diagonal), spare);
        diagonalise(simd, values, off_diagonal, vectors);
        for lane in 0..batch.len() {
            solved.push(Eigen {
                values: values.iter().map(|cell| cell[lane]).collect(),
                vectors: vectors.iter().map(|cell| cell[lane]).collect(),
            });
        }
    }
    Ok(solved)
}

/// Over the length of the shorter.
#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[S::f64s], b: &[S::f64s]) -> S::f64s {
    let (mut sum, mut other) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 0.0));
    for (&a, &b) in a.iter().zip(b) {
        // Two sums take turns, so that neither waits for the other.
        (sum, other) = (other, a.mul_add(b, sum));
    }
    sum + other
}

#[inline(always)]
fn add_multiple<S: Simd>(target: &mut [S::f64s], factor: S::f64s, row: &[S::f64s]) {
    for (sum, &value) in target.iter_mut().zip(row) {
        *sum = value.mul_add(factor, *sum);
    }
}

/// `inverse` = L⁻¹, where L Lᵀ = `w`. Cholesky's method leaves L in `w`.
#[inline(always)]
fn inverse_root<S: Simd>(
    simd: S,
    w: &mut [S::f64s],
    inverse: &mut [S::f64s],
    n: usize,
) -> Result<(), Unfit> {
    inverse.fill(S::f64s::splat(simd, 0.0));
    for j in 0..n {
        let (row, below) = w[j * n..].split_at_mut(n);
        let square = row[j] - dot(simd, &row[..j], row);
        if !square.simd_gt(0.0).all_true() {
            return Err(Unfit::Singular);
        }
        let scale = square.sqrt().recip();
        for other in below.chunks_exact_mut(n) {
            other[j] = (other[j] - dot(simd, &row[..j], other)) * scale;
        }
        let (above, target) = inverse.split_at_mut(j * n);
        for (k, earlier) in above.chunks_exact(n).enumerate() {
            add_multiple::<S>(target, -row[k] * scale, &earlier[..=k]);
        }
        target[j] = scale;
    }
    Ok(())
}

/// The lower triangle of `out` = T S Tᵀ, for a lower triangular T.
#[inline(always)]
fn whiten<S: Simd>(
    simd: S,
    s: &[S::f64s],
    t: &[S::f64s],
    out: &mut [S::f64s],
    product: &mut [S::f64s],
) {
    let n = product.len();
    for i in 0..n {
        for j in 0..=i {
            product[j] = dot(simd, &t[i * n..][..=i], &s[j * n..]);
            out[i * n + j] = dot(simd, &product[..=j], &t[j * n..]);
        }
    }
}

/// Householder's reduction of the lower triangle of `a`, from its last row up. Each reflection is
/// also applied to the rows of `vectors`. `off_diagonal[k]` links `k` and `k + 1`.
#[inline(always)]
fn tridiagonalise<S: Simd>(
    simd: S,
    a: &mut [S::f64s],
    vectors: &mut [S::f64s],
    (diagonal, off_diagonal): (&mut [S::f64s], &mut [S::f64s]),
    spare: &mut [S::f64s],
) {
    let (n, zero) = (spare.len(), S::f64s::splat(simd, 0.0));
    off_diagonal[n - 1] = zero;
    for k in (1..n).rev() {
        let (above, row) = a.split_at_mut(k * n);
        diagonal[k] = row[k];
        // The reflection is I - scale u uᵀ.
        let u = &mut row[..k];
        let square = dot(simd, u, u);
        let length = square.sqrt().copysign(u[k - 1]);
        let half = u[k - 1].mul_add(length, square);
        let scale = half.simd_gt(1e-200).select(half.recip(), zero);
        off_diagonal[k - 1] = -length;
        u[k - 1] += length;

        let p = &mut spare[..k];
        for (i, row) in above.chunks_exact(n).enumerate() {
            p[i] = dot(simd, &row[..=i], u);
            add_multiple::<S>(p, u[i], &row[..i]);
        }
        let along = dot(simd, p, u) * scale * -0.5;
        for (p, &u) in p.iter_mut().zip(&*u) {
            *p = -u.mul_add(along, *p) * scale;
        }
        for (i, row) in above.chunks_exact_mut(n).enumerate() {
            for ((cell, &uj), &pj) in row[..=i].iter_mut().zip(&*u).zip(&*p) {
                *cell = uj.mul_add(p[i], pj.mul_add(u[i], *cell));
            }
        }

        spare.fill(zero);
        for (row, &u) in vectors.chunks_exact(n).zip(&*u) {
            add_multiple::<S>(spare, u, row);
        }
        for (row, &u) in vectors.chunks_exact_mut(n).zip(&*u) {
            add_multiple::<S>(row, -u * scale, spare);
        }
    }
    diagonal[0] = a[0];
}

/// The QL algorithm with explicit shifts (Bowdler, Martin, Reinsch and Wilkinson 1968), which
/// needs no branch where the matrix splits. A lane that has converged waits, unchanged.
#[inline(always)]
fn diagonalise<S: Simd>(simd: S, d: &mut [S::f64s], e: &mut [S::f64s], vectors: &mut [S::f64s]) {
    let (n, zero, one) = (
        d.len(),
        S::f64s::splat(simd, 0.0),
        S::f64s::splat(simd, 1.0),
    );
    let mut negligible = zero;
    for (d, e) in d.iter().zip(&*e) {
        negligible = negligible.max((d.abs() + e.abs()) * f64::EPSILON);
    }
    for top in 0..n - 1 {
        for _ in 0..MAX_SWEEPS {
            let active = e[top].abs().simd_gt(negligible);
            if !active.any_true() {
                break;
            }
            // Wilkinson's shift.
            let (gap, square) = ((d[top + 1] - d[top]) * 0.5, e[top] * e[top]);
            let shift = d[top] - square / (gap + gap.mul_add(gap, square).sqrt().copysign(gap));
            let (mut p, mut cosine, mut sine) = (d[n - 1] - shift, one, zero);
            for i in (top..n - 1).rev() {
                let linked = e[i].abs().simd_gt(negligible) & active;
                let link = linked.select(e[i], zero);
                let (g, h, here) = (cosine * link, cosine * p, d[i] - shift);
                let length = p.mul_add(p, link * link).sqrt();
                e[i + 1] = active.select(sine * linked.select(length, p), e[i + 1]);
                let inverse = length.recip();
                cosine = linked.select(p * inverse, one);
                sine = linked.select(link * inverse, zero);
                p = cosine.mul_sub(here, sine * g);
                let settled = sine.mul_add(cosine.mul_add(g, sine * here), h);
                d[i + 1] = active.select(settled + shift, d[i + 1]);
                let (upper, lower) = vectors[i * n..][..2 * n].split_at_mut(n);
                for (a, b) in upper.iter_mut().zip(lower) {
                    (*a, *b) = (a.mul_sub(cosine, *b * sine), a.mul_add(sine, *b * cosine));
                }
            }
            e[top] = active.select(sine * p, e[top]);
            d[top] = active.select(cosine.mul_add(p, shift), d[top]);
        }
    }
}
