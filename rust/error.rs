//! The crate's error type. Messages are written for users.

/// Why a job stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad data or a bad argument, as the module that refused it names it; `ValueError` in Python.
    #[error(transparent)]
    Refused(Box<dyn std::error::Error + Send + Sync>),
    /// `OSError` in Python.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The caller asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// Marks a module's own error type, so that `?` turns it into [`Error::Refused`].
pub trait Refusal: std::error::Error + Send + Sync + 'static {}

impl<E: Refusal> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Refused(Box::new(error))
    }
}

pub type Result<T> = std::result::Result<T, Error>;
