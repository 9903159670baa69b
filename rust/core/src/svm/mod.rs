//! Cross-validation of an RBF support vector classifier or regressor, matching LIBSVM's results.
//!
//! A "machine" is one binary SVM: a multiclass model has several. A [`Plan`] lays out the rows and
//! the machines of every fold once. Each candidate then gets one kernel matrix, which all its folds
//! and machines share. Numbers are stored in SIMD blocks of 16, and a "lane" is one of the 16.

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
