//! Genome scanning.

pub mod cascade;
