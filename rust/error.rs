//! The crate's error type. Messages are written for users.

/// Why a job stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad data or a bad argument; `ValueError` in Python.
    #[error("{0}")]
    Invalid(String),
    /// `OSError` in Python.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The caller asked to stop.
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;
