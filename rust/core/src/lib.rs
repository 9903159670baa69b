//! The core of antlearn: ant colonies, and the numerical work that is too slow in Python.
//!
//! A [`colony`] steps a [`graph`], which reads the [`archive`] of scores. These three know items,
//! parameter levels and scores, and nothing of data or models.
//! [`svm`], [`booster`], `evidence`, [`relief`], [`sweep`] and [`learners`] know data, and
//! nothing of ants.

pub mod archive;
pub mod booster;
pub mod colony;
mod error;
#[cfg(feature = "evidence")]
pub mod evidence;
pub mod graph;
pub mod learners;
pub mod likelihood;
pub mod matrix;
pub mod parallel;
pub mod relief;
pub mod ridge;
mod roulette;
mod series;
pub mod simd;
pub mod survival;
pub mod svm;
pub mod sweep;

pub use error::{Error, Result};
pub use roulette::Generator;
