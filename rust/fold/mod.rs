//! RNA secondary structure under the Turner 2004 model, with `dangles=2`, at 37 °C.

mod band;
mod energy;
mod kernel;
mod minimum;
mod partition;
mod plan;
mod structure;
mod trace;
mod turner2004;

pub use band::Band;
pub use energy::{can_pair, enthalpy, evaluate};
pub use minimum::{Folded, fold, mfe};
pub use partition::{Detail, Ensemble, ensemble, pair_probabilities};
pub use plan::check_lengths;
pub use structure::Structure;

/// The longest sequence that is folded.
pub const MAX_LENGTH: usize = 5000;

/// RT in kcal/mol.
pub const RT: f64 = turner2004::RT / 100.0;
