//! Decision-tree ensembles.
