//! Numbers that describe a sequence and its structure.

pub mod encoders;
pub mod precursor;
