//! Kernels of mirsift. Data flows one way: sequence, fold, precursor, evidence, output.

pub mod error;
pub mod families;
pub mod features;
pub mod fold;
pub mod ldr;
pub mod model;
pub mod output;
pub mod parallel;
pub mod precursor;
#[cfg(feature = "python")]
mod python;
pub mod reads;
pub mod scan;
pub mod sequence;
pub mod simd;

pub use error::{Error, Refusal, Result};
