//! Numbers that describe a sequence and its structure.

pub mod conservation;
pub mod encoders;
pub mod hairpin;
pub mod micropred;
pub mod word_table;
