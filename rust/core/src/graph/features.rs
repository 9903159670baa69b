//! Subsets with parameter tables: the graph of ACO-SVM (Huang 2009).

use indexmap::IndexSet;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::checks::appeal;
use super::feature_settings::{FeatureSettings, Rule};
use super::revision::{self, Wheels};
use super::trail::Trails;
use crate::archive::{Archive, Candidate};
use crate::roulette::Roulette;
use crate::{Generator, Result};

/// How often an ant starts again when it has built something already known.
const RETRIES: usize = 8;

/// The trails over items, subset sizes and parameter levels.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FeatureGraph {
    settings: FeatureSettings,
    appeal: Vec<f64>,
    ladder: Vec<usize>,
    items: Trails,
    sizes: Trails,
    levels: Vec<Trails>,
}

impl FeatureGraph {
    /// A graph with every trail at 1.
    ///
    /// # Errors
    /// If a setting is out of range, or the heuristic is negative or not finite.
    pub fn new(settings: FeatureSettings) -> Result<Self> {
        settings.check()?;
        let bounds = match settings.rule {
            Rule::Classic => (1e-2, 1e6),
            Rule::Elite => (0.1, 10.0),
        };
        let ladder = settings.bounds.ladder();
        Ok(Self {
            appeal: appeal(&settings.heuristic, settings.beta)?,
            items: Trails::new(settings.bounds.n_items(), bounds),
            sizes: Trails::new(ladder.len(), bounds),
            levels: settings.tables.iter().map(|t| Trails::new(t.n_levels, bounds)).collect(),
            ladder,
            settings,
        })
    }

    pub(super) fn trails(&self) -> &[f64] {
        self.items.values()
    }

    pub(super) fn level_trails(&self) -> Vec<Vec<f64>> {
        self.levels.iter().map(|trails| trails.values().to_vec()).collect()
    }

    /// Eq. 5.
    pub(super) fn wheel(&self) -> Roulette {
        self.items.guided_wheel(self.settings.alpha, &self.appeal)
    }

    pub(super) fn construct(&self, archive: &Archive, generator: &mut Generator) -> Vec<Candidate> {
        let mut wheels = Wheels {
            items: self.wheel(),
            sizes: self.sizes.wheel(),
            levels: self.levels.iter().map(Trails::wheel).collect(),
        };
        let start = if archive.n_evaluations() == 0 { &self.settings.start[..] } else { &[] };
        let n_ants = self.settings.n_ants.saturating_sub(start.len());
        if self.settings.rule == Rule::Classic {
            let fresh = (0..n_ants).map(|_| self.fresh_ant(&mut wheels, generator));
            return start.iter().cloned().chain(fresh).collect();
        }

        let elite: Vec<_> = archive.elite().collect();
        let ranks = Roulette::new((0..elite.len()).map(rank_share));
        let mut ants: IndexSet<_> = start.iter().cloned().collect();
        for _ in 0..n_ants {
            let mut attempts = (0..RETRIES).map(|_| match ranks.spin(generator) {
                Some(rank) if generator.random_bool(revision::SHARE) => {
                    revision::revise(elite[rank], &self.settings, &mut wheels, generator)
                }
                _ => self.fresh_ant(&mut wheels, generator),
            });
            let novel = attempts.find(|ant| archive.get(ant).is_none() && !ants.contains(ant));
            ants.extend(novel);
        }
        ants.into_iter().collect()
    }

    /// A level from each table, a size, then that many items without replacement.
    fn fresh_ant(&self, wheels: &mut Wheels, generator: &mut Generator) -> Candidate {
        let levels = wheels.levels.iter().filter_map(|wheel| wheel.spin(generator)).collect();
        let size = self.ladder[wheels.sizes.spin(generator).unwrap_or_default()];
        let bounds = &self.settings.bounds;
        let items = bounds.draw(bounds.keep().to_vec(), size, &mut wheels.items, generator);
        Candidate { items, levels }
    }

    /// Eq. 6: evaporate, then deposit.
    pub(super) fn update(&mut self, ants: &[Candidate], archive: &Archive) {
        for trails in [&mut self.items, &mut self.sizes].into_iter().chain(&mut self.levels) {
            trails.evaporate(self.settings.evaporation);
        }
        let deposits = match self.settings.rule {
            Rule::Classic => score_deposits(ants, archive),
            Rule::Elite => archive
                .elite()
                .enumerate()
                .map(|(rank, (ant, _))| (ant, rank_share(rank)))
                .collect(),
        };
        for (ant, amount) in deposits {
            self.deposit(ant, amount, archive);
        }
    }

    /// The amount on each level and on the size, and the amount times its weight on each item.
    fn deposit(&mut self, ant: &Candidate, amount: f64, archive: &Archive) {
        let Some(evaluation) = archive.get(ant) else { return };
        for (&item, weight) in ant.items.iter().zip(evaluation.relative_weights(ant.items.len())) {
            self.items.deposit(item, amount * weight);
        }
        for (trails, &level) in self.levels.iter_mut().zip(&ant.levels) {
            trails.deposit(level, amount);
        }
        let size = self.settings.bounds.size(&ant.items);
        self.sizes.deposit(self.ladder.partition_point(|&rung| rung < size), amount);
    }
}

/// The best has half of the say, the next a quarter, and so on.
fn rank_share(rank: usize) -> f64 {
    0.5 / f64::from(1 << rank)
}

/// Each ant's accuracy. Scores of another kind, such as negated losses, are scaled to 0..1.
fn score_deposits<'a>(ants: &'a [Candidate], archive: &Archive) -> Vec<(&'a Candidate, f64)> {
    let mut deposits: Vec<_> =
        ants.iter().filter_map(|ant| Some((ant, archive.score(ant)?))).collect();
    let low = deposits.iter().map(|d| d.1).fold(f64::INFINITY, f64::min);
    let high = deposits.iter().map(|d| d.1).fold(f64::NEG_INFINITY, f64::max);
    if low < 0.0 || high > 1.0 {
        // Halved first, so that the span of two finite scores is finite.
        let span = high / 2.0 - low / 2.0;
        for (_, score) in &mut deposits {
            *score = if span > 0.0 { (*score / 2.0 - low / 2.0) / span } else { 1.0 };
        }
    }
    deposits
}
