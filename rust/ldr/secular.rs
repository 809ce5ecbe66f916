//! The first few eigenvectors of `diag(diagonal) + m mᵀ`, without a full decomposition.
//!
//! The eigenvalues are the roots λ of Σ m² / (λ − diagonal) = 1: one above the largest entry of
//! the diagonal, and one between each entry and the next. The vector of λ is m / (λ − diagonal).

use super::dot;

/// For more vectors than this, the full decomposition is as fast.
const MOST: usize = 6;

/// `count` unit vectors, one after another. `None` where the full decomposition should be used: if
/// leading entries of the diagonal nearly tie, or m has next to nothing along one of them.
pub(super) fn leading_eigenvectors(diagonal: &[f64], m: &[f64], count: usize) -> Option<Vec<f64>> {
    let mut order: Vec<usize> = (0..m.len()).collect();
    order.sort_unstable_by(|&i, &j| diagonal[j].total_cmp(&diagonal[i]));
    let poles = &order[..count];
    let tied = |pair: &[usize]| diagonal[pair[0]] - diagonal[pair[1]] < 1e-6;
    if count > MOST || poles.windows(2).any(tied) || poles.iter().any(|&i| m[i].abs() < 1e-10) {
        return None;
    }
    // λ is held as an offset from the nearer entry, so that no denominator loses its digits.
    let vector = |pole: f64, offset: f64| {
        let entries = m.iter().zip(diagonal);
        entries.map(move |(m, entry)| m / (offset + (pole - entry)))
    };
    let below_root =
        |pole, offset| vector(pole, offset).zip(m).map(|(v, m)| v * m).sum::<f64>() > 1.0;
    let mut vectors = Vec::with_capacity(count * m.len());
    for (rank, &index) in poles.iter().enumerate() {
        let (mut pole, mut reach) = (diagonal[index], dot(m, m));
        if rank > 0 {
            let upper = diagonal[poles[rank - 1]];
            reach = (upper - pole) / 2.0;
            if below_root(pole, reach) {
                (pole, reach) = (upper, -reach);
            }
        }
        // Bisecting the bit patterns finds an offset of any size to full precision.
        let offset = |bits| f64::from_bits(bits).copysign(reach);
        let (mut near, mut far) = (1e-100_f64.to_bits(), reach.abs().to_bits());
        while far > near + 1 {
            let middle = near.midpoint(far);
            if below_root(pole, offset(middle)) == (reach > 0.0) {
                near = middle;
            } else {
                far = middle;
            }
        }
        let found: Vec<f64> = vector(pole, offset(far)).collect();
        let length = dot(&found, &found).sqrt();
        vectors.extend(found.iter().map(|value| value / length));
    }
    Some(vectors)
}
