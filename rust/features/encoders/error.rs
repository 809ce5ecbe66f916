//! Why an encoder refuses its parameters or its input.

use super::correlation::MAX_VALUE;
use super::words::{MAX_ENTRIES, MAX_NEIGHBOURS};
use crate::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum Unencodable {
    #[error("{name} must be from {low} to {high}, not {value}")]
    OutOfRange {
        name: String,
        low: String,
        high: String,
        value: String,
    },
    #[error("an index with one value for every dinucleotide cannot be standardised")]
    ConstantIndex,
    #[error("index values must be finite and at most {MAX_VALUE:e} in size")]
    HugeIndex,
    #[error(
        "k={k} with m={m} gives each word {neighbours} neighbours, and the limit is {MAX_NEIGHBOURS}; lower k or m"
    )]
    Neighbours { k: i64, m: i64, neighbours: u128 },
    #[error(
        "the sparse result could need {0} entries, and the limit is {MAX_ENTRIES}; lower k or m, or encode fewer sequences at a time"
    )]
    Entries(u128),
    #[error("the output has the wrong shape")]
    OutputShape,
    #[error("this encoder needs a structure")]
    NoStructure,
    #[error("structure {0}: {1}")]
    BadStructure(usize, String),
    #[error("{sequences} sequences came with {structures} structures")]
    StructureCount { sequences: usize, structures: usize },
    #[error("sequence {index} has {bases} nt, but its structure has {symbols} symbols")]
    StructureLength {
        index: usize,
        bases: usize,
        symbols: usize,
    },
    #[error("structure {index} pairs {a} at {i} with {b} at {j}; only A-U, C-G and G-U can pair")]
    BadPair {
        index: usize,
        a: char,
        i: usize,
        b: char,
        j: usize,
    },
}

impl Refusal for Unencodable {}
