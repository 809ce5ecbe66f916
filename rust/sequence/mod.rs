//! Nucleotide sequences.

mod alphabet;
mod batch;

pub use alphabet::{A, Base, C, G, LETTERS, N, U, complement, encode, to_string};
pub use batch::Batch;
