//! The one error type of the crate.

/// Why a call failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An argument cannot be used. The text names it and the cause.
    #[error("{0}")]
    Invalid(String),
    /// The user's options contradict one another. The text has each of them in backticks, so that
    /// a caller can spell them as its user typed them.
    #[error("{0}")]
    Options(String),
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

/// The same with [`Error::Options`].
macro_rules! ensure_options {
    ($condition:expr, $($text:tt)+) => {
        if !$condition {
            return Err($crate::Error::Options(format!($($text)+)));
        }
    };
}
pub(crate) use ensure_options;
