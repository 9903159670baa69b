//! The graphs that ants walk. Each says how an ant is built and how the trails change.

mod bounds;
mod budget;
mod checks;
mod classifiers;
mod feature_settings;
mod features;
mod inclusion;
mod leaders;
mod revision;
mod subsets;
mod trail;

use serde::{Deserialize, Serialize};

pub use bounds::Bounds;
pub use classifiers::{ClassifierGraph, ClassifierSettings};
pub use feature_settings::{FeatureSettings, Rule, Table};
pub use features::FeatureGraph;
pub use inclusion::{InclusionGraph, Owners};
pub use subsets::SubsetGraph;

use crate::archive::{Archive, Candidate};
use crate::error::ensure;
use crate::{Generator, Result};

/// Any of the graphs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Graph {
    /// Subsets with parameter tables.
    Features(Box<FeatureGraph>),
    /// Subsets of classifiers with a meta-learner.
    Classifiers(Box<ClassifierGraph>),
    /// The best subset of each size, with parameter tables.
    Subsets(Box<SubsetGraph>),
}

impl Graph {
    /// Builds the ants of the next step.
    pub(crate) fn construct(
        &mut self,
        archive: &Archive,
        generator: &mut Generator,
    ) -> Vec<Candidate> {
        match self {
            Self::Features(graph) => graph.construct(archive, generator),
            Self::Classifiers(graph) => graph.construct(generator),
            Self::Subsets(graph) => graph.construct(archive, generator),
        }
    }

    /// Learns from those ants, now scored in `archive`. True if that ends the iteration.
    pub(crate) fn update(&mut self, ants: &[Candidate], archive: &Archive) -> bool {
        match self {
            Self::Features(graph) => {
                graph.update(ants, archive);
                true
            }
            Self::Classifiers(graph) => graph.update(ants, archive),
            Self::Subsets(graph) => {
                graph.update(ants, archive);
                true
            }
        }
    }

    /// The trail of each item.
    pub fn trails(&self) -> &[f64] {
        match self {
            Self::Features(graph) => graph.trails(),
            Self::Classifiers(graph) => graph.trails(),
            Self::Subsets(graph) => graph.trails(),
        }
    }

    /// The trails of each parameter table.
    pub fn level_trails(&self) -> Vec<Vec<f64>> {
        match self {
            Self::Features(graph) => graph.level_trails(),
            Self::Classifiers(_) => Vec::new(),
            Self::Subsets(graph) => graph.level_trails(),
        }
    }

    /// The chance of each item being the next choice of an ant that holds `chosen`.
    ///
    /// # Errors
    /// If `chosen` names an item that the graph lacks.
    pub fn probabilities(&self, chosen: &[usize]) -> Result<Vec<f64>> {
        let n_items = self.trails().len();
        let mut wheel = match self {
            Self::Features(graph) => graph.wheel(),
            Self::Classifiers(graph) => graph.wheel(),
            Self::Subsets(graph) => graph.wheel(),
        };
        for &item in chosen {
            ensure!(item < n_items, "item {item} is out of range for {n_items} items");
            wheel.remove(item);
        }
        Ok((0..n_items).map(|item| wheel.probability(item)).collect())
    }
}

impl From<FeatureGraph> for Graph {
    fn from(graph: FeatureGraph) -> Self {
        Self::Features(Box::new(graph))
    }
}

impl From<ClassifierGraph> for Graph {
    fn from(graph: ClassifierGraph) -> Self {
        Self::Classifiers(Box::new(graph))
    }
}

impl From<SubsetGraph> for Graph {
    fn from(graph: SubsetGraph) -> Self {
        Self::Subsets(Box::new(graph))
    }
}
