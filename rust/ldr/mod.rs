//! Two-class linear dimensionality reduction: scale, map, project, decide.
//!
//! Rows travel in tiles, one row per SIMD lane. Arrays of two things are in the order positive,
//! negative, and matrices are flat and row-major.

mod basis;
mod chernoff;
mod discriminant;
mod eigen;
mod error;
mod map;
mod mapped;
mod model;
mod rule;
mod scatter;
mod search;
mod secular;
mod table;
mod threshold;
mod tile;

pub use basis::{Basis, Criterion};
pub use discriminant::{Discriminant, Settings};
pub use error::Unfit;
pub use map::Map;
pub use model::Model;
pub use rule::{Boundary, Rule};
pub use scatter::Moments;
pub use search::{Fold, cross_validate};
pub use table::{Scaling, Table};
pub use threshold::gm_threshold;

/// The widest mapped table that can be fitted: memory grows with its square, time with its cube.
pub const MAX_WIDTH: usize = 2048;

/// Σ `term` over the elements of `N` slices, in partial sums that the compiler can vectorise.
#[inline(always)]
fn sum_of<const N: usize>(slices: [&[f64]; N], term: impl Fn([f64; N]) -> f64) -> f64 {
    let length = slices[0].len();
    let parts = slices.map(|slice| slice[..length].as_chunks::<4>());
    let mut sums = [0.0; 4];
    #[expect(clippy::needless_range_loop, reason = "it indexes every slice")]
    for chunk in 0..length / 4 {
        for (lane, sum) in sums.iter_mut().enumerate() {
            *sum += term(std::array::from_fn(|k| parts[k].0[chunk][lane]));
        }
    }
    let rest = (0..length % 4).map(|i| term(std::array::from_fn(|k| parts[k].1[i])));
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest.sum::<f64>()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_of([a, b], |[a, b]| a * b)
}

fn add_multiple(target: &mut [f64], factor: f64, row: &[f64]) {
    for (sum, value) in target.iter_mut().zip(row) {
        *sum += factor * value;
    }
}
