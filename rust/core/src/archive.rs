//! The memo of scored candidates.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;

/// How many of the best candidates are kept in order.
const ELITE: usize = 5;

/// What one ant built.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Candidate {
    /// The chosen features or classifiers, ascending.
    pub items: Vec<usize>,
    /// The chosen level of each parameter table.
    pub levels: Vec<usize>,
}

/// What an evaluator says of a candidate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// `None` marks a failure, which never wins and never touches a trail.
    score: Option<f64>,
    weights: Option<Vec<f64>>,
}

impl Evaluation {
    /// A score, higher being better, and how much each item mattered to it.
    pub fn new(score: f64, weights: Option<Vec<f64>>) -> Self {
        let score = score.is_finite().then_some(score);
        Self { score, weights: score.and(weights) }
    }

    /// The score, if it was finite.
    pub fn score(&self) -> Option<f64> {
        self.score
    }

    /// The weight of the item at each position, relative to the heaviest. Without weights, 1.
    pub(crate) fn relative_weights(&self, n_items: usize) -> Vec<f64> {
        let weights = self.weights.as_deref().unwrap_or_default();
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        if heaviest > 0.0 {
            weights.iter().map(|weight| weight / heaviest).collect()
        } else {
            vec![1.0; n_items]
        }
    }

    pub(crate) fn check(&self, candidate: &Candidate) -> Result<()> {
        let Some(weights) = &self.weights else { return Ok(()) };
        ensure!(
            weights.len() == candidate.items.len(),
            "got {} weights for a candidate of {} items: give one for each item, or none",
            weights.len(),
            candidate.items.len()
        );
        for weight in weights {
            ensure!(
                weight.is_finite() && *weight >= 0.0,
                "weights must be finite and not negative, got {weight}"
            );
        }
        Ok(())
    }
}

impl From<f64> for Evaluation {
    fn from(score: f64) -> Self {
        Self::new(score, None)
    }
}

/// Every scored candidate, in the order of scoring.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Archive {
    #[serde(with = "indexmap::map::serde_seq")]
    scored: IndexMap<Candidate, Evaluation>,
    /// Positions in `scored`, best first.
    elite: Vec<usize>,
}

impl Archive {
    /// The evaluation of a candidate, if it has one.
    pub fn get(&self, candidate: &Candidate) -> Option<&Evaluation> {
        self.scored.get(candidate)
    }

    /// The score of a candidate, if it has one that is finite.
    pub(crate) fn score(&self, candidate: &Candidate) -> Option<f64> {
        self.get(candidate)?.score
    }

    /// The number of candidates scored, failures included.
    pub fn n_evaluations(&self) -> usize {
        self.scored.len()
    }

    /// The highest score. Of equals, the one with fewer items wins, and then the earlier.
    pub fn best(&self) -> Option<(&Candidate, f64)> {
        let (candidate, evaluation) = self.elite().next()?;
        Some((candidate, evaluation.score?))
    }

    /// The few best candidates, best first.
    pub(crate) fn elite(&self) -> impl Iterator<Item = (&Candidate, &Evaluation)> {
        self.elite.iter().filter_map(|&at| self.scored.get_index(at))
    }

    pub(crate) fn insert(&mut self, candidate: Candidate, evaluation: Evaluation) {
        if evaluation.score.is_some() {
            let merit = |c: &Candidate, e: &Evaluation| (e.score, std::cmp::Reverse(c.items.len()));
            let new = merit(&candidate, &evaluation);
            let rank = self.elite().take_while(|(c, e)| merit(c, e) >= new).count();
            self.elite.insert(rank, self.scored.len());
            self.elite.truncate(ELITE);
        }
        self.scored.insert(candidate, evaluation);
    }
}
