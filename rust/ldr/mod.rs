//! Two-class linear dimensionality reduction: scale, map, project, decide.
//!
//! Rows travel in tiles, one row per SIMD lane, so a mapped table is never held whole. Arrays of
//! two things are in the order positive, negative.

mod basis;
mod chernoff;
mod map;
mod model;
mod rule;
mod scatter;
mod search;
mod secular;
mod table;
mod threshold;
mod tile;

pub use basis::{Basis, Criterion};
pub use map::Map;
pub use model::{Discriminant, Model, Settings};
pub use rule::{Boundary, Rule};
pub use scatter::Moments;
pub use search::{Fold, cross_validate};
pub use table::{Scaling, Table};
pub use threshold::gm_threshold;

/// The widest mapped table that can be fitted: memory grows with its square, time with its cube.
pub const MAX_WIDTH: usize = 2048;

fn invalid<T>(message: impl Into<String>) -> crate::Result<T> {
    Err(crate::Error::Invalid(message.into()))
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
