//! Subsets of classifiers with a meta-learner: the graph of ACO-Stacking (Chen and Wong 2011).

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::checks::{appeal, check_count, check_evaporation, check_non_negative};
use super::trail::Trails;
use crate::archive::{Archive, Candidate, Evaluation};
use crate::roulette::Roulette;
use crate::{Generator, Result};

/// The paper has no bounds. These only keep repeated products finite and positive.
const TRAIL_BOUNDS: (f64, f64) = (1e-100, 1e100);

/// The options of a [`ClassifierGraph`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ClassifierSettings {
    /// The local information of each classifier (eta).
    pub heuristic: Vec<f64>,
    /// The number of meta-learners, which the ants are given in turn.
    pub n_meta: usize,
    /// The most classifiers of a stack.
    pub max_items: usize,
    /// The colony size.
    pub n_ants: usize,
    /// The evaporation rate (tau).
    pub evaporation: f64,
    /// The constant CC of Eq. 2.
    pub reward: f64,
}

/// The trails over classifiers, and the configuration that each ant keeps.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ClassifierGraph {
    settings: ClassifierSettings,
    appeal: Vec<f64>,
    trails: Trails,
    /// Empty until the first iteration is scored. The only level is the meta-learner.
    ants: Vec<Candidate>,
    /// The ant that is searching.
    turn: usize,
}

impl ClassifierGraph {
    /// A graph with every trail at 1.
    ///
    /// # Errors
    /// If a setting is out of range, or the heuristic is negative or not finite.
    pub fn new(settings: ClassifierSettings) -> Result<Self> {
        check_count("n_classifiers", settings.heuristic.len())?;
        check_count("the number of meta-learners", settings.n_meta)?;
        check_count("max_estimators", settings.max_items)?;
        check_count("n_ants", settings.n_ants)?;
        check_evaporation(settings.evaporation)?;
        check_non_negative("reward", settings.reward)?;
        Ok(Self {
            appeal: appeal(&settings.heuristic, 1.0)?,
            trails: Trails::new(settings.heuristic.len(), TRAIL_BOUNDS),
            ants: Vec::new(),
            turn: 0,
            settings,
        })
    }

    pub(super) fn trails(&self) -> &[f64] {
        self.trails.values()
    }

    /// Eq. 1, before the ant's own classifiers are taken off.
    pub(super) fn wheel(&self) -> Roulette {
        self.trails.guided_wheel(1.0, &self.appeal)
    }

    /// In the first iteration, one random classifier for every ant. Later, one more classifier
    /// for the ant whose turn it is, or nothing if it is full.
    pub(super) fn construct(&self, generator: &mut Generator) -> Vec<Candidate> {
        let Some(ant) = self.ants.get(self.turn) else {
            let first = |ant| Candidate {
                items: vec![generator.random_range(0..self.appeal.len())],
                levels: vec![ant % self.settings.n_meta],
            };
            return (0..self.settings.n_ants).map(first).collect();
        };
        if ant.items.len() >= self.settings.max_items {
            return Vec::new();
        }
        let mut wheel = self.wheel();
        for &item in &ant.items {
            wheel.remove(item);
        }
        let grow = |item| {
            let mut grown = ant.clone();
            grown.items.insert(ant.items.partition_point(|&held| held < item), item);
            grown
        };
        wheel.spin(generator).map(grow).into_iter().collect()
    }

    /// Keeps an addition that helped, or else freezes the ant. True if that ends the iteration.
    pub(super) fn update(&mut self, step: &[Candidate], archive: &Archive) -> bool {
        if self.ants.is_empty() {
            self.ants = step.to_vec();
            return true;
        }
        let score = |candidate| archive.get(candidate).and_then(Evaluation::score);
        let ant = &self.ants[self.turn];
        if let Some(grown) = step.first().filter(|grown| score(grown) > score(ant)) {
            let added = grown.items.iter().find(|item| !ant.items.contains(item));
            if let (Some(&added), Some(old), Some(new)) = (added, score(ant), score(grown)) {
                self.reward(added, old, new);
            }
            self.ants[self.turn] = grown.clone();
            return false;
        }
        self.turn = (self.turn + 1) % self.ants.len();
        self.turn == 0
    }

    /// Eq. 2. Its denominator is read as the old accuracy.
    fn reward(&mut self, item: usize, old: f64, new: f64) {
        let ClassifierSettings { evaporation, reward, .. } = self.settings;
        let trail = self.trails.values()[item];
        // Other scores than accuracy may be negative or zero.
        let gain = ((new - old) / old.abs().max(1e-9)).min(1e100);
        self.trails.set(item, trail * (1.0 - evaporation) + reward * gain * trail);
    }
}
