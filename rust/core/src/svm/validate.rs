//! Fits every machine of a plan for a candidate, and turns decision values into predictions.

use fearless_simd::{Simd, dispatch};

use super::kernel::Kernel;
use super::plan::{Fold, Machine, Plan};
use super::shrink::Shrinker;
use super::smo::Solver;
use crate::Result;
use crate::error::ensure;
use crate::matrix::Columns;
use crate::parallel::{self, Interrupt, Poll};
use crate::simd::Level;

/// One model to cross-validate.
#[derive(Debug, Clone)]
pub struct Trial {
    /// The columns that it sees.
    pub columns: Vec<usize>,
    /// The cost of a training error.
    pub c: f64,
    /// The inverse width of the kernel.
    pub gamma: f64,
    /// In regression, the error that costs nothing.
    pub epsilon: f64,
    /// Whether to compute how much each column matters to the machines of the first fold.
    pub weigh: bool,
    /// The limit on solver steps for one machine.
    pub max_steps: usize,
}

/// A trial's predictions for the test rows of all folds, in fold order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outcome {
    /// The predicted class of each row.
    pub predictions: Vec<usize>,
    /// For each row, and each class that its fold trained on, the least decision value in that
    /// class's favour. It is positive where the class beats every other.
    pub margins: Vec<f64>,
    /// As scikit-learn's `decision_function`: one value a row for two classes, else one for each
    /// class that the fold trained on. In regression, the predicted targets, and nothing else is set
    /// but the weights.
    pub decisions: Vec<f64>,
    /// The weight of each column, if the trial asked for it.
    pub weights: Vec<f64>,
}

#[derive(Default)]
struct Workspace {
    kernel: Kernel,
    solver: Solver,
    shrinker: Shrinker,
    /// The support vectors of each machine in the last fold.
    supports: Vec<Vec<(usize, f64)>>,
    /// The trial of this batch that the kernel was loaded for.
    loaded: Option<usize>,
}

/// Runs trials. It keeps each thread's buffers from one batch to the next.
pub struct Engine {
    level: Level,
    /// Each thread's share of the kernel memory, in bytes.
    budget: usize,
    workspaces: Vec<Workspace>,
}

impl Engine {
    /// An engine whose threads together cache at most `cache_bytes` of kernel.
    pub fn new(level: Level, n_threads: usize, cache_bytes: usize) -> Self {
        let workspaces = std::iter::repeat_with(Workspace::default).take(n_threads).collect();
        Self { level, budget: cache_bytes / n_threads.max(1), workspaces }
    }

    /// Cross-validates each trial. An outcome depends on its own trial alone, and not on the
    /// threads or the cache.
    ///
    /// # Errors
    /// If `x` does not fit the plan, or on an interrupt. An invalid trial gets an error
    /// of its own in the list, and does not affect the others.
    pub fn cross_validate(
        &mut self,
        x: Columns,
        plan: &Plan,
        trials: &[Trial],
        poll: Poll,
    ) -> Result<Vec<Result<Outcome>>> {
        ensure!(x.n_rows() == plan.n_rows, "X has {} rows and y has {}", x.n_rows(), plan.n_rows);
        let (level, budget) = (self.level, self.budget);
        for workspace in &mut self.workspaces {
            workspace.loaded = None;
            workspace.shrinker.budget = budget / 8;
        }
        parallel::map(trials.len(), &mut self.workspaces, poll, |at, workspace, interrupt| {
            let trial = &trials[at];
            Ok(trial.check(x).and_then(|()| {
                if !workspace.loaded.take().is_some_and(|at| trials[at].shares_kernel(trial)) {
                    let part = (&plan.order[..], &trial.columns[..]);
                    workspace.kernel.load(x, part, trial.gamma, budget - budget / 8)?;
                }
                workspace.loaded = Some(at);
                dispatch!(level, simd => workspace.run(simd, plan, trial, interrupt))
            }))
        })
    }
}

impl Trial {
    fn shares_kernel(&self, other: &Self) -> bool {
        self.gamma == other.gamma && self.columns == other.columns
    }

    fn check(&self, x: Columns) -> Result<()> {
        let Self { c, gamma, epsilon, .. } = *self;
        ensure!(epsilon.is_finite() && epsilon >= 0.0, "epsilon must be finite and not negative");
        ensure!(c > 0.0 && c <= 1e15, "C={c} must be above 0, and at most 1e15");
        ensure!(gamma.is_finite() && gamma >= 0.0, "gamma={gamma} must be finite and not negative");
        ensure!(!self.columns.is_empty(), "a candidate needs at least one item");
        for &column in &self.columns {
            ensure!(column < x.n_columns(), "X has no column {column}");
        }
        Ok(())
    }
}

impl Workspace {
    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        plan: &Plan,
        trial: &Trial,
        interrupt: &Interrupt,
    ) -> Result<Outcome> {
        let Self { kernel, solver, shrinker, supports, .. } = self;
        kernel.fill_if_large(simd, interrupt)?;
        let mut outcome = Outcome::default();
        outcome.weights.resize(if trial.weigh { trial.columns.len() } else { 0 }, 0.0);
        for (index, fold) in plan.folds.iter().enumerate() {
            let mut fold_votes = FoldVotes::new(fold);
            let warm = index > 0 && plan.folds[index - 1].classes == fold.classes;
            supports.resize(fold.machines.len(), Vec::new());
            for (machine, support) in fold.machines.iter().zip(&mut *supports) {
                interrupt.check()?;
                solver.load(&machine.blocks, |at| {
                    let limit = trial.c * fold.signed_cost(machine, &plan.classes, at);
                    (limit, plan.goal(at, limit.signum(), trial.epsilon))
                });
                if warm {
                    solver.warm_start(simd, kernel, support);
                }
                shrinker.solve(simd, (solver, kernel), trial.max_steps, interrupt)?;
                fold_votes.add(machine, solver.decide(simd, kernel, &fold.test_blocks));
                solver.support().clone_into(support);
                if trial.weigh && index == 0 {
                    solver.add_weights(simd, kernel, &mut outcome.weights);
                }
            }
            if plan.targets.is_some() {
                outcome.decisions.extend(fold_votes.tallies.iter().step_by(2).map(|tally| tally.1));
            } else {
                fold_votes.finish(&mut outcome);
            }
        }
        Ok(outcome)
    }
}

/// Combines the decision values of one fold's machines into predictions for its test rows.
struct FoldVotes<'a> {
    fold: &'a Fold,
    /// For each row and class: the machines that voted for it, and their decision values summed.
    tallies: Vec<(f64, f64)>,
    margins: Vec<f64>,
}

impl<'a> FoldVotes<'a> {
    fn new(fold: &'a Fold) -> Self {
        let n = fold.test.len();
        Self {
            fold,
            tallies: vec![(0.0, 0.0); n * fold.classes.len()],
            margins: vec![f64::INFINITY; n * fold.classes.len()],
        }
    }

    fn add(&mut self, machine: &Machine, decisions: &[f64]) {
        let n_classes = self.fold.classes.len();
        let margins = self.margins.chunks_exact_mut(n_classes);
        let rows = self.tallies.chunks_exact_mut(n_classes).zip(margins);
        for ((tallies, margins), &lane) in rows.zip(&self.fold.test) {
            let value = decisions[lane];
            tallies[machine.positive].1 += value;
            margins[machine.positive] = margins[machine.positive].min(value);
            if let Some(negative) = machine.negative {
                tallies[negative].1 -= value;
                margins[negative] = margins[negative].min(-value);
                tallies[if value > 0.0 { machine.positive } else { negative }].0 += 1.0;
            }
        }
    }

    fn finish(self, outcome: &mut Outcome) {
        let classes = &self.fold.classes;
        let by_vote = self.fold.machines[0].negative.is_some();
        outcome.margins.extend(self.margins);
        for tallies in self.tallies.chunks_exact(classes.len()) {
            let score = |at: usize| if by_vote { tallies[at].0 } else { tallies[at].1 };
            let first_best = |best, at| if score(at) > score(best) { at } else { best };
            outcome.predictions.push(classes[(1..classes.len()).fold(0, first_best)]);
            match tallies {
                [_, second] => outcome.decisions.push(second.1),
                // scikit-learn squeezes the sums into (-1/3, 1/3), where they only break ties.
                _ if by_vote => outcome.decisions.extend(
                    tallies.iter().map(|(votes, sum)| votes + sum / (3.0 * (sum.abs() + 1.0))),
                ),
                _ => outcome.decisions.extend(tallies.iter().map(|tally| tally.1)),
            }
        }
    }
}
