//! From a stretch of sequence to scored hairpins.
