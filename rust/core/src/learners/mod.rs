//! The learners of the stacking paper that scikit-learn lacks.
//!
//! A fitted model is a few flat vectors. The caller stores them, and they are validated each time
//! they are passed back for prediction. Nothing recurses, so a deep tree cannot overflow the stack.

pub mod c45;
mod data;
pub mod kstar;
mod linear;
pub mod model_tree;
pub mod one_r;
pub mod part;
mod pruning;
mod split;
mod tree;
mod width;

pub use data::Examples;
pub use split::Settings;
pub use tree::Tree;

use crate::Result;
use crate::parallel::{self, Interrupt, Poll};

/// Weights and gains that differ by less than this count as equal, so that rounding errors do not
/// break ties.
const TIE_TOLERANCE: f64 = 1e-6;

/// Runs one task on the calling thread, with an [`Interrupt`] that it can check for Ctrl-C.
fn run_interruptibly<T: Send>(
    poll: Poll,
    task: impl Fn(&Interrupt) -> Result<T> + Sync,
) -> Result<T> {
    Ok(parallel::map(1, &mut [()], poll, |_, (), stop| task(stop))?.swap_remove(0))
}

/// The position of the first largest value.
fn first_largest<T: PartialOrd>(values: &[T]) -> usize {
    (1..values.len()).fold(0, |best, at| if values[at] > values[best] { at } else { best })
}

/// Scales scores to sum to 1. If all are zero, they become equal.
fn normalise(scores: &mut [f64]) {
    let total: f64 = scores.iter().sum();
    let even = 1.0 / scores.len() as f64;
    for score in scores {
        *score = if total > 0.0 { *score / total } else { even };
    }
}
