//! The one error type of the crate.

/// Why a call failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An argument cannot be used. The text names it and the cause.
    #[error("{0}")]
    Invalid(String),
    /// `tell` was called with no `ask` waiting for it.
    #[error("tell() has nothing to answer: call ask() first")]
    NotAsked,
    /// The caller asked for the work to stop.
    #[error("interrupted")]
    Interrupted,
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with the formatted text unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($text:tt)+) => {
        if $condition {
        } else {
            return Err($crate::Error::Invalid(format!($($text)+)));
        }
    };
}
pub(crate) use ensure;
