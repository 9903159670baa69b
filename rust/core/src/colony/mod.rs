//! The colony: a graph, a generator and a memo, stepped by `ask` and `tell`.

mod search;

use indexmap::IndexSet;
use rand::SeedableRng;
use serde::{Deserialize, Serialize};

pub use search::{Driver, StopReason, StopRules, lock, run};

use crate::archive::{Archive, Candidate, Evaluation};
use crate::error::ensure;
use crate::graph::{Graph, SubsetGraph};
use crate::{Error, Generator, Result};

/// The version of the layout that [`Colony::to_json`] writes.
const STATE_VERSION: u32 = 1;

/// A search in progress.
///
/// ```
/// use antlearn_core::archive::Evaluation;
/// use antlearn_core::colony::Colony;
/// use antlearn_core::graph::{FeatureGraph, FeatureSettings};
///
/// let graph = FeatureGraph::new(FeatureSettings::new(10))?;
/// let mut colony = Colony::new(graph.into(), 0);
/// while colony.iteration() < 20 {
///     let ants = colony.ask();
///     let scores = ants.iter().map(|ant| f64::from(ant.items.contains(&3)));
///     colony.tell(scores.map(Evaluation::from).collect())?;
/// }
/// assert_eq!(colony.archive().best().unwrap().0.items, [3]);
/// # Ok::<(), antlearn_core::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Colony {
    graph: Graph,
    generator: Generator,
    archive: Archive,
    /// The ants that were built and wait for `tell`, repeats and known candidates included.
    waiting: Option<Vec<Candidate>>,
    iteration: usize,
    /// The number of iterations that were complete once the best score had last risen.
    improved_at: usize,
}

impl Colony {
    /// Starts a search of `graph`.
    pub fn new(graph: Graph, seed: u64) -> Self {
        Self {
            graph,
            generator: Generator::seed_from_u64(seed),
            archive: Archive::default(),
            waiting: None,
            iteration: 0,
            improved_at: 0,
        }
    }

    /// The distinct, unscored candidates of the next step, in ant order.
    ///
    /// The list is empty when the memo knows every ant. Asking again before `tell` gives the
    /// same list.
    pub fn ask(&mut self) -> Vec<Candidate> {
        let ants = self
            .waiting
            .get_or_insert_with(|| self.graph.construct(&self.archive, &mut self.generator));
        let unscored = ants.iter().filter(|ant| self.archive.get(ant).is_none());
        let distinct: IndexSet<_> = unscored.collect();
        distinct.into_iter().cloned().collect()
    }

    /// Records one evaluation for each candidate of the last `ask`, and updates the trails.
    ///
    /// # Errors
    /// If nothing was asked, or the evaluations do not fit the candidates. The colony is then
    /// unchanged.
    pub fn tell(&mut self, evaluations: Vec<Evaluation>) -> Result<()> {
        if self.waiting.is_none() {
            return Err(Error::NotAsked);
        }
        let asked = self.ask();
        ensure!(
            evaluations.len() == asked.len(),
            "got {} evaluations for {} candidates: return exactly one for each, in order",
            evaluations.len(),
            asked.len()
        );
        for (candidate, evaluation) in asked.iter().zip(&evaluations) {
            evaluation.check(candidate)?;
        }

        let before = self.archive.best().map(|(_, score)| score);
        for (candidate, evaluation) in asked.into_iter().zip(evaluations) {
            self.archive.insert(candidate, evaluation);
        }
        if self.archive.best().map(|(_, score)| score) > before {
            self.improved_at = self.iteration + 1;
        }
        let ants = self.waiting.take().unwrap_or_default();
        if self.graph.update(&ants, &self.archive) {
            self.iteration += 1;
        }
        Ok(())
    }

    /// The subset graph and the generator, for the steps that only that graph has.
    ///
    /// # Errors
    /// If the colony has another graph.
    pub fn subsets(&mut self) -> Result<(&mut SubsetGraph, &mut Generator)> {
        match &mut self.graph {
            Graph::Subsets(graph) => Ok((graph, &mut self.generator)),
            _ => Err(Error::Invalid("the colony does not search subsets by size".into())),
        }
    }

    /// The number of complete iterations.
    pub fn iteration(&self) -> usize {
        self.iteration
    }

    /// The number of complete iterations since the best score last rose.
    pub fn stagnation(&self) -> usize {
        self.iteration.saturating_sub(self.improved_at)
    }

    /// Every candidate scored so far.
    pub fn archive(&self) -> &Archive {
        &self.archive
    }

    /// The graph, with its trails.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The whole state, generator included.
    ///
    /// # Errors
    /// If the state cannot be written as JSON.
    pub fn to_json(&self) -> Result<String> {
        serde_json::to_string(&(STATE_VERSION, self)).map_err(|e| Error::Invalid(e.to_string()))
    }

    /// Restores what [`Colony::to_json`] wrote.
    ///
    /// # Errors
    /// If the text is no colony, or comes from a later release.
    pub fn from_json(text: &str) -> Result<Self> {
        let unreadable = |e| Error::Invalid(format!("not the state of a colony: {e}"));
        let (version, state): (u32, serde_json::Value) =
            serde_json::from_str(text).map_err(unreadable)?;
        ensure!(
            version == STATE_VERSION,
            "the colony's state has version {version}, and this release reads {STATE_VERSION}: \
             upgrade antlearn"
        );
        serde_json::from_value(state).map_err(unreadable)
    }
}
