//! The search loop, built on `ask` and `tell`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Colony;
use crate::Error;
use crate::archive::{Candidate, Evaluation};

/// When [`run`] returns.
#[derive(Debug, Clone, Copy)]
pub struct StopRules {
    /// The most iterations of this call.
    pub max_iter: usize,
    /// Stop once the best score of every colony has stood for this many iterations.
    pub patience: Option<usize>,
}

/// What ended a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StopReason {
    /// The iterations were used up.
    MaxIter,
    /// The best scores stopped rising.
    Stagnation,
    /// [`Driver::should_stop`] said so.
    Requested,
}

/// The caller's part in [`run`]. A colony is named by its position, and is unlocked during each
/// call, so that the caller may look at it or guide it.
pub trait Driver {
    /// What the methods may fail with. [`run`] passes it on untouched.
    type Error: From<Error>;

    /// Called before each iteration of a colony.
    ///
    /// # Errors
    /// Whatever should end the run.
    fn prepare(&mut self, colony: usize) -> Result<(), Self::Error>;

    /// Scores the candidates of one step. It is called for an empty batch too.
    ///
    /// # Errors
    /// Whatever should end the run. The next run asks for the same batch again.
    fn evaluate(
        &mut self,
        colony: usize,
        batch: &[Candidate],
    ) -> Result<Vec<Evaluation>, Self::Error>;

    /// Called once every colony has finished an iteration.
    ///
    /// # Errors
    /// Whatever should end the run.
    fn should_stop(&mut self) -> Result<bool, Self::Error>;
}

/// Locks a colony. `ask` and `tell` leave it whole or unchanged, so poisoning means nothing.
pub fn lock(colony: &Mutex<Colony>) -> MutexGuard<'_, Colony> {
    colony.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives each colony an iteration in turn, until a rule or the driver stops them.
///
/// # Errors
/// Whatever the driver returns, or evaluations that do not fit their batch.
pub fn run<D: Driver>(
    colonies: &[&Mutex<Colony>],
    rules: StopRules,
    driver: &mut D,
) -> Result<StopReason, D::Error> {
    let stagnant = |patience| colonies.iter().all(|colony| lock(colony).stagnation() >= patience);
    let mut remaining = rules.max_iter;
    loop {
        if rules.patience.is_some_and(stagnant) {
            return Ok(StopReason::Stagnation);
        }
        if remaining == 0 {
            return Ok(StopReason::MaxIter);
        }
        remaining -= 1;
        for (at, colony) in colonies.iter().enumerate() {
            driver.prepare(at)?;
            let iteration = lock(colony).iteration();
            while lock(colony).iteration() == iteration {
                let batch = lock(colony).ask();
                let evaluations = driver.evaluate(at, &batch)?;
                lock(colony).tell(evaluations)?;
            }
        }
        if driver.should_stop()? {
            return Ok(StopReason::Requested);
        }
    }
}
