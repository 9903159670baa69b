//! Interruptible work on scoped threads.
//!
//! There is no pool that outlives a call, since one would hang in a forked child.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// How often the calling thread asks whether to stop.
const POLL: Duration = Duration::from_millis(50);

/// Says whether the work should stop. Only the calling thread ever calls it.
pub type Poll<'a> = &'a dyn Fn() -> bool;

/// What a task checks, every millisecond or so of work.
pub struct Interrupt<'a> {
    stop: &'a AtomicBool,
    poll: Option<Poll<'a>>,
    polled: Cell<Instant>,
}

impl<'a> Interrupt<'a> {
    fn new(stop: &'a AtomicBool, poll: Option<Poll<'a>>) -> Self {
        Self { stop, poll, polled: Cell::new(Instant::now()) }
    }

    /// # Errors
    /// [`Error::Interrupted`] once the work should stop.
    pub fn check(&self) -> Result<()> {
        if let Some(poll) = self.poll
            && self.polled.get().elapsed() >= POLL
        {
            self.polled.set(Instant::now());
            if poll() {
                self.stop.store(true, Relaxed);
            }
        }
        if self.stop.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }
}

/// Runs tasks `0..n_tasks` on one thread for each of `states`, and returns the results in order.
///
/// # Errors
/// The error of the earliest task that failed, or [`Error::Interrupted`] if `poll` said so.
pub fn map<S: Send, T: Send>(
    n_tasks: usize,
    states: &mut [S],
    poll: Poll,
    task: impl Fn(usize, &mut S, &Interrupt) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let Some((own, others)) = states.split_first_mut() else {
        return Err(Error::Invalid("n_jobs must be at least 1".into()));
    };
    let (next, stop) = (AtomicUsize::new(0), AtomicBool::new(false));
    let work = |state: &mut S, interrupt: &Interrupt| -> Vec<_> {
        std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
            .take_while(|&at| at < n_tasks && interrupt.check().is_ok())
            .map(|at| (at, task(at, state, interrupt)))
            .collect()
    };

    let interrupt = Interrupt::new(&stop, Some(poll));
    let mut results = std::thread::scope(|scope| {
        let (sender, receiver) = channel();
        for state in others.iter_mut().take(n_tasks.saturating_sub(1)) {
            let (sender, work, stop) = (sender.clone(), &work, &stop);
            // If the system has no thread to give, the others do its share.
            let _ = std::thread::Builder::new().spawn_scoped(scope, move || {
                sender.send(work(state, &Interrupt::new(stop, None))).is_ok()
            });
        }
        drop(sender);
        let mut results = work(own, &interrupt);
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(more) => results.extend(more),
                Err(RecvTimeoutError::Timeout) => drop(interrupt.check()),
                Err(RecvTimeoutError::Disconnected) => return results,
            }
        }
    });
    if stop.into_inner() {
        return Err(Error::Interrupted);
    }
    results.sort_unstable_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}
