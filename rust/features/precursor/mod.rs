//! The geometry and processing motifs of a precursor.
