//! The geometry and processing motifs of a precursor.
//!
//! A hairpin is read relative to a *cut*: the first base of the 5p arm, where Drosha (or DCL1)
//! cleaves. Below the cut lies the lower stem; above it the duplex, the upper stem and the loop.

mod arms;
mod geometry;
mod stem;

pub use arms::{Arm, MIN_ARM, Precursor};
pub use geometry::{CORE, COUNT, content, distinct_words, geometry, names};
pub use stem::{DUPLEX, Kind, LOWER_STEM, OVERHANG, Stem, main_stem};
