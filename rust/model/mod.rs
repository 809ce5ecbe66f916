//! Prediction from stored arrays.

pub mod forest;
pub mod network;
pub mod trees;
