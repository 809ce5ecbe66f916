//! RNA secondary structure under the Turner 2004 model.

mod structure;

pub use structure::Structure;

/// The longest sequence that is folded.
pub const MAX_LENGTH: usize = 5000;
