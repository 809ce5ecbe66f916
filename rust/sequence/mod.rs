//! Nucleotide sequences.

mod alphabet;
mod batch;
pub mod chunks;
mod compression;
pub mod fasta;
pub mod intervals;
pub mod shuffle;
pub mod similarity;
mod source;
mod strand;

pub use alphabet::{A, Base, C, G, LETTERS, N, U, complement, encode, encode_valid, to_string};
use alphabet::{is_invisible, why_not_a_base};
pub use batch::Batch;
pub use source::{BadInput, Source};
pub use strand::Strand;
