//! The first few eigenvectors of `diag(diagonal) + m mᵀ`, without a full decomposition.
//!
//! The eigenvalues are the roots λ of Σ m² / (λ − diagonal) = 1: one above the largest entry of
//! the diagonal, and one between each entry and the next. The vector of λ is m / (λ − diagonal).

use super::{dot, sum_of};

/// For more vectors than this, the full decomposition is as fast.
const MOST: usize = 6;
/// These leave a root known to within a tenth, from where Newton's method is quick.
const BISECTIONS: usize = 12;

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
    let excess = |pole: f64, offset: f64| {
        sum_of([m, diagonal], |[m, entry]| {
            m * m / (offset + (pole - entry))
        }) - 1.0
    };
    let fall = |pole: f64, offset: f64| {
        sum_of([m, diagonal], |[m, entry]| {
            (m / (offset + (pole - entry))).powi(2)
        })
    };
    let mut vectors = Vec::with_capacity(count * m.len());
    for (rank, &index) in poles.iter().enumerate() {
        let (mut pole, mut reach) = (diagonal[index], dot(m, m));
        if rank > 0 {
            let upper = diagonal[poles[rank - 1]];
            reach = (upper - pole) / 2.0;
            if excess(pole, reach) > 0.0 {
                (pole, reach) = (upper, -reach);
            }
        }
        // Bisecting the bit patterns finds an offset of any size to full precision.
        let offset = |bits| f64::from_bits(bits).copysign(reach);
        let (mut near, mut far) = (1e-100_f64.to_bits(), reach.abs().to_bits());
        let mut root = offset(near.midpoint(far));
        for step in 0.. {
            let (here, bits) = (excess(pole, root), root.abs().to_bits());
            *(if (here > 0.0) == (reach > 0.0) {
                &mut near
            } else {
                &mut far
            }) = bits;
            let next = (step >= BISECTIONS).then(|| root + here / fall(pole, root));
            let inside =
                |next: &f64| next / reach > 0.0 && (near..=far).contains(&next.abs().to_bits());
            let next = next.filter(|next| step < 3 * BISECTIONS && inside(next));
            let last = std::mem::replace(&mut root, next.unwrap_or(offset(near.midpoint(far))));
            if far <= near + 1 || next.is_some_and(|next| (next / last - 1.0).abs() < 1e-9) {
                break;
            }
        }
        let found: Vec<f64> = vector(pole, root).collect();
        let length = dot(&found, &found).sqrt();
        vectors.extend(found.iter().map(|value| value / length));
    }
    Some(vectors)
}
