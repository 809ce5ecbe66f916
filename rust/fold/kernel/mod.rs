//! The folding recurrences, written once for every number system and instruction set.
//!
//! A cell is a pair of positions `(i, j)`, addressed by `i` and the span `d = j - i`. A vector
//! holds cells of one span: from as many sequences (`ACROSS`), or from consecutive `i` of one
//! sequence. With `K` sequences interleaved, position `i` of sequence `s` is column
//! `x = i * K + s`, so the cell `(i + a, j - b)` is `a * K` columns on and `a + b` spans down in
//! both layouts, and one kernel serves both.
//!
//! Columns are visited in narrow strips, each through all its spans, which keeps what a cell
//! reads in the first-level cache. The scanner's band has a layout of its own, in `rows`.

pub mod inside;
mod look_up;
mod loops;
pub mod memory;
pub mod outside;
mod real;
pub mod ring;
pub mod rows;
mod splits;
mod strands;
mod strips;
mod terms;

use std::marker::PhantomData;

use fearless_simd::Simd;

use look_up::GROUP;
use ring::Ring;
pub use strands::Strands;

/// No strip has more vectors.
const MOST_VECTORS: usize = GROUP / 2;

/// The sizes that follow from a number system and a layout.
pub struct Shape<S, R, const ACROSS: bool>(PhantomData<(S, R)>);

impl<S: Simd, R: Ring<S>, const ACROSS: bool> Shape<S, R, ACROSS> {
    /// Lanes in a vector.
    pub const W: usize = R::LANES;
    /// Columns from one position to the next.
    pub const K: usize = if ACROSS { Self::W } else { 1 };
    /// Columns in a strip.
    const STRIP: usize = (2 * Self::W).next_multiple_of(GROUP);
    const VECTORS: usize = Self::STRIP / Self::W;
}
