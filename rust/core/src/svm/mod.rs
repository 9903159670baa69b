//! Cross-validation of an RBF support vector classifier, with the answers of LIBSVM.
//!
//! A [`Plan`] lays out the rows and the binary machines of every fold once. Each candidate then
//! gets one kernel, which all its folds and machines share.

// See `simd`: the solver is inlined into the function that was compiled for the processor.
#![allow(clippy::inline_always)]

mod arena;
mod kernel;
mod plan;
mod shrink;
mod smo;
mod validate;

pub use plan::{Multiclass, Plan, Split};
pub use validate::{Engine, Outcome, Trial};
