//! Prediction from stored arrays.

pub mod network;
pub mod trees;
