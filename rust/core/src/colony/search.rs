//! The search loop, built on `ask` and `tell`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Candidate, Colony, Evaluation};
use crate::Error;

/// When [`run`] returns.
#[derive(Debug, Clone, Copy)]
pub struct StopRules {
    /// The most iterations of this call.
    pub max_iter: usize,
    /// Stop once the best score has stood for this many iterations.
    pub patience: Option<usize>,
}

/// Which of the [`StopRules`] ended a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StopReason {
    /// The iterations were used up.
    MaxIter,
    /// The best score stopped rising.
    Stagnation,
}

/// Locks a colony. `ask` and `tell` leave it whole or unchanged, so poisoning means nothing.
pub fn lock(colony: &Mutex<Colony>) -> MutexGuard<'_, Colony> {
    colony.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Steps a colony until a rule stops it.
///
/// `evaluate` is called at every step, with an empty batch too, and the colony is unlocked
/// meanwhile, so that an evaluator may look at it.
///
/// # Errors
/// Whatever `evaluate` returns, untouched. The same batch is asked again by the next run.
pub fn run<E: From<Error>>(
    colony: &Mutex<Colony>,
    rules: StopRules,
    mut evaluate: impl FnMut(&[Candidate]) -> Result<Vec<Evaluation>, E>,
) -> Result<StopReason, E> {
    let last = lock(colony).iteration().saturating_add(rules.max_iter);
    loop {
        let batch = {
            let mut colony = lock(colony);
            if colony.iteration() >= last {
                return Ok(StopReason::MaxIter);
            }
            if rules.patience.is_some_and(|patience| colony.stagnation() >= patience) {
                return Ok(StopReason::Stagnation);
            }
            colony.ask()
        };
        let evaluations = evaluate(&batch)?;
        lock(colony).tell(evaluations)?;
    }
}
