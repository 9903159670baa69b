//! The options of the feature graph.

use serde::{Deserialize, Serialize};

use super::bounds::Bounds;
use super::checks::{check_count, check_evaporation, check_non_negative};
use crate::Result;
use crate::archive::Candidate;
use crate::error::ensure;

/// How ants are built and which of them deposit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rule {
    /// Huang's: every ant starts empty, and every ant deposits its score.
    Classic,
    /// Most ants revise one of the best candidates so far, and only those deposit, by rank.
    Elite,
}

/// The levels of one parameter.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Table {
    /// The number of levels.
    pub n_levels: usize,
    /// Whether neighbouring levels are alike.
    pub ordered: bool,
}

/// The options of a feature graph.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FeatureSettings {
    /// The allowed subsets.
    pub bounds: Bounds,
    /// The prior importance of each item.
    pub heuristic: Vec<f64>,
    /// The parameters chosen along with the subset.
    pub tables: Vec<Table>,
    /// Candidates for the first ants, as a warm start.
    pub start: Vec<Candidate>,
    /// The ants of one iteration.
    pub n_ants: usize,
    /// The exponent of the trail.
    pub alpha: f64,
    /// The exponent of the heuristic.
    pub beta: f64,
    /// The share of each trail lost in an iteration.
    pub evaporation: f64,
    /// How ants are built and which deposit.
    pub rule: Rule,
}

impl FeatureSettings {
    /// Any subset of `n_items`, with no heuristic and no parameters.
    pub fn new(n_items: usize) -> Self {
        Self {
            bounds: Bounds::any(n_items),
            heuristic: vec![1.0; n_items],
            tables: Vec::new(),
            start: Vec::new(),
            n_ants: 20,
            alpha: 1.0,
            beta: 1.0,
            evaporation: 0.1,
            rule: Rule::Elite,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let n_items = self.bounds.n_items();
        check_count("n_features", n_items)?;
        check_count("n_ants", self.n_ants)?;
        check_non_negative("alpha", self.alpha)?;
        check_non_negative("beta", self.beta)?;
        check_evaporation(self.evaporation)?;
        ensure!(
            self.heuristic.len() == n_items,
            "heuristic has {} values for {n_items} features",
            self.heuristic.len()
        );
        for table in &self.tables {
            check_count("the number of levels of a parameter", table.n_levels)?;
        }
        self.start.iter().try_for_each(|candidate| self.check_candidate(candidate))
    }

    pub(super) fn check_candidate(&self, candidate: &Candidate) -> Result<()> {
        let mut levels = candidate.levels.iter().zip(&self.tables);
        ensure!(
            self.bounds.allows(&candidate.items)
                && candidate.levels.len() == self.tables.len()
                && levels.all(|(&level, table)| level < table.n_levels),
            "the starting candidate with items {:?} is outside the bounds of the search",
            candidate.items
        );
        Ok(())
    }
}
