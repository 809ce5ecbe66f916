//! Prediction from stored arrays.

pub mod trees;
