//! The tree of loops and stems (Gan, Pasquali and Schlick 2003), as miPred's RNAspectral draws it.

use crate::fold::Structure;

/// Loops are vertices and stems are edges. Vertex 0 is the exterior loop.
pub struct Topology {
    /// `parents[k]` is the loop outside the stem that closes loop `k + 1`.
    parents: Vec<usize>,
}

/// The pair table with lone pairs dissolved and 1x1 loops filled, in one pass whose later steps
/// see the earlier ones.
fn cleaned(structure: &Structure) -> Vec<Option<usize>> {
    let mut table: Vec<_> = (0..structure.len()).map(|k| structure.partner(k)).collect();
    for k in 1..table.len().saturating_sub(1) {
        match (table[k - 1], table[k], table[k + 1]) {
            (None, Some(partner), None) if partner != 0 => {
                (table[k], table[partner]) = (None, None)
            }
            (Some(outer), None, Some(inner)) if inner > k + 1 && outer == inner + 2 => {
                (table[k], table[inner + 1]) = (Some(inner + 1), Some(k));
            }
            _ => {}
        }
    }
    table
}

impl Topology {
    pub fn new(structure: &Structure) -> Self {
        let mut parents = Vec::new();
        // The enclosing pairs, each with the loop that its stem closes.
        let mut open: Vec<(usize, usize, usize)> = Vec::new();
        for (i, partner) in cleaned(structure).into_iter().enumerate() {
            let Some(j) = partner else { continue };
            if j < i {
                open.pop();
                continue;
            }
            let vertex = match open.last() {
                Some(&(a, b, vertex)) if (i - a - 1) + (b - j - 1) <= 1 => vertex,
                outer => {
                    parents.push(outer.map_or(0, |pair| pair.2));
                    parents.len()
                }
            };
            open.push((i, j, vertex));
        }
        Self { parents }
    }

    pub fn stems(&self) -> usize {
        self.parents.len()
    }

    /// The second-smallest eigenvalue of the tree's Laplacian, or 0 without a stem.
    ///
    /// Eliminating from the leaves up factors `Laplacian - x` without fill, and its negative pivots
    /// count the eigenvalues below `x` (Jacobs and Trevisan 2011). Bisection does the rest.
    pub fn connectivity(&self) -> f64 {
        if self.parents.is_empty() {
            return 0.0;
        }
        let mut degrees = vec![1.0; self.stems() + 1];
        degrees[0] = 0.0;
        self.parents.iter().for_each(|&up| degrees[up] += 1.0);
        let mut pivots = degrees.clone();
        let (mut low, mut high) = (0.0, 2.0);
        for _ in 0..f64::MANTISSA_DIGITS {
            let x = f64::midpoint(low, high);
            for (pivot, degree) in pivots.iter_mut().zip(&degrees) {
                *pivot = degree - x;
            }
            // A zero pivot sends its parent to minus infinity, which is the right limit.
            for (stem, &up) in self.parents.iter().enumerate().rev() {
                pivots[up] -= 1.0 / pivots[stem + 1];
            }
            if pivots.iter().filter(|&&pivot| pivot < 0.0).count() < 2 {
                low = x;
            } else {
                high = x;
            }
        }
        f64::midpoint(low, high)
    }
}
