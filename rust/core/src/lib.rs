//! The core of antlearn: ant colonies, and the numerical work that is too slow in Python.
//!
//! [`colony`] and [`graph`] know items, parameter levels and scores, and nothing of data or
//! models. [`svm`], [`relief`] and [`learners`] know data, and nothing of ants.

pub mod colony;
mod error;
pub mod graph;
pub mod learners;
pub mod matrix;
pub mod parallel;
pub mod relief;
pub mod simd;
pub mod svm;

pub use error::{Error, Result};
