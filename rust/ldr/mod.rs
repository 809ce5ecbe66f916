//! Two-class linear dimensionality reduction.
