//! The best subset of each size: the graph of robust selection.
//!
//! Ants work in teams. A team takes one of the best subsets of some size, drops an item from it,
//! and asks the caller which items would suit the rest. Each ant then completes the subset by
//! Huang's Eq. 5, with that answer as its visibility. One pheromone trail for each item serves all
//! sizes: it grows where adding the item made one of the best subsets, and evaporates where it
//! did not, so that later teams waste fewer ants on items that only look promising.

use std::iter::repeat_with;

use indexmap::{IndexMap, IndexSet};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::checks::appeal;
use super::feature_settings::FeatureSettings;
use super::leaders::Leaders;
use super::trail::Trails;
use crate::archive::{Archive, Candidate};
use crate::error::ensure;
use crate::roulette::Roulette;
use crate::{Generator, Result};

// The constants were set on the benchmark of columns for an SVM, with other seeds than those that it reports.

/// What the ants of a team do, in order. Finding the visibility costs about five evaluations, so
/// that many ants share it.
const TEAM: [Job; 8] =
    [Job::Add, Job::Drop, Job::Add, Job::Tune, Job::Add, Job::Add, Job::Drop, Job::Add];
/// The share of teams that work on the size that leads. The others improve the size curve.
const LEADING_SHARE: f64 = 0.6;
/// The share of teams that start from the next smaller size, and drop nothing.
const GROWING_SHARE: f64 = 0.2;
/// The chance of dropping one more item. Under a budget, one dear item may be worth several.
const DROP_MORE: f64 = 0.1;
const DROP_MORE_UNDER_BUDGET: f64 = 0.4;
/// What a trail moves towards when its item succeeds, and the bounds of any trail.
const REWARD: f64 = 30.0;
const TRAIL_BOUNDS: (f64, f64) = (0.05, 10.0);
/// How often an ant starts again when it has built something already known.
const RETRIES: usize = 12;

#[derive(Clone, Copy)]
enum Job {
    /// Completes the team's partial subset.
    Add,
    /// Drops items and adds none, which shows what they were worth.
    Drop,
    /// Keeps the subset, and changes a parameter. With none to change, it adds.
    Tune,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Team {
    parent: Candidate,
    /// The items of the parent that stay.
    partial: Vec<usize>,
    /// The size to fill them up to.
    size: usize,
}

/// What is known of a partial subset.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Partial {
    /// The teams that have held it.
    visits: u32,
    /// The items that would suit it, best first, once the caller has said.
    suited: Option<Vec<usize>>,
}

/// The trails, and the best subsets of each size.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SubsetGraph {
    settings: FeatureSettings,
    appeal: Vec<f64>,
    items: Trails,
    levels: Vec<Trails>,
    leaders: Leaders,
    #[serde(with = "indexmap::map::serde_seq")]
    partials: IndexMap<Vec<usize>, Partial>,
    /// How far the score fell when each item was last dropped.
    worth: Vec<f64>,
    /// The teams of the coming iteration, once they are drawn.
    teams: Vec<Team>,
    /// The ants of this iteration that came from a team, with that team's position.
    built: Vec<(Candidate, usize)>,
}

impl SubsetGraph {
    /// A graph that keeps the best subsets of each of `sizes`. A subset counts for the first size
    /// that is not below its own. The settings' `rule` and `alpha` are not used.
    ///
    /// # Errors
    /// If a setting is out of range, or the sizes do not ascend.
    pub fn new(settings: FeatureSettings, sizes: Vec<usize>) -> Result<Self> {
        settings.check()?;
        ensure!(!sizes.is_empty() && sizes.is_sorted(), "the sizes {sizes:?} must ascend");
        let n_items = settings.bounds.n_items();
        Ok(Self {
            appeal: appeal(&settings.heuristic, settings.beta)?,
            items: Trails::new(n_items, TRAIL_BOUNDS),
            levels: settings.tables.iter().map(|t| Trails::new(t.n_levels, TRAIL_BOUNDS)).collect(),
            leaders: Leaders::new(sizes),
            partials: IndexMap::new(),
            worth: vec![0.0; n_items],
            teams: Vec::new(),
            built: Vec::new(),
            settings,
        })
    }

    /// The best candidate of each size, if it has one.
    pub fn best_of_each_size(&self) -> Vec<Option<&Candidate>> {
        self.leaders.best_of_each_size()
    }

    /// Adds candidates to the next iteration, on top of its ants.
    ///
    /// # Errors
    /// If one is outside the bounds.
    pub fn propose(&mut self, candidates: Vec<Candidate>) -> Result<()> {
        candidates.iter().try_for_each(|each| self.settings.check_candidate(each))?;
        self.settings.start.extend(candidates);
        Ok(())
    }

    /// Draws the teams of the next iteration, and gives the partial subsets that lack a visibility.
    pub fn partial_subsets(&mut self, generator: &mut Generator) -> Vec<Candidate> {
        if self.teams.is_empty() {
            let n_teams = self.settings.n_ants.div_ceil(TEAM.len());
            self.teams = (0..n_teams).filter_map(|_| self.draw_team(generator)).collect();
        }
        let unseen = self.teams.iter().filter(|team| self.partials[&team.partial].suited.is_none());
        let partial =
            |team: &Team| Candidate { items: team.partial.clone(), ..team.parent.clone() };
        unseen.map(partial).collect()
    }

    /// Says which items would suit a partial subset, best first.
    ///
    /// # Errors
    /// If an item is out of range.
    pub fn set_visibility(&mut self, partial: Vec<usize>, suited: Vec<usize>) -> Result<()> {
        ensure!(suited.iter().all(|&item| item < self.appeal.len()), "an item is out of range");
        self.partials.entry(partial).or_default().suited = Some(suited);
        Ok(())
    }

    pub(super) fn trails(&self) -> &[f64] {
        self.items.values()
    }

    pub(super) fn level_trails(&self) -> Vec<Vec<f64>> {
        self.levels.iter().map(|trails| trails.values().to_vec()).collect()
    }

    /// Eq. 5 with the heuristic as visibility, for an ant that has no better one.
    pub(super) fn wheel(&self) -> Roulette {
        self.items.guided_wheel(1.0, &self.appeal)
    }

    fn draw_team(&mut self, generator: &mut Generator) -> Option<Team> {
        let leading = generator.random_bool(LEADING_SHARE);
        let (size, parent) = self.leaders.draw(leading, generator)?;
        let mut parent = parent.clone();
        let mut partial = parent.items.clone();
        let smaller = self.leaders.draw_smaller(size, generator);
        if let Some(smaller) = smaller.filter(|_| generator.random_bool(GROWING_SHARE)) {
            partial.clone_from(&smaller.items);
            parent.items.clone_from(&smaller.items);
        } else {
            let under_budget = self.settings.bounds.has_budget();
            self.drop_one(&mut partial, generator);
            while generator.random_bool(if under_budget {
                DROP_MORE_UNDER_BUDGET
            } else {
                DROP_MORE
            }) && self.drop_one(&mut partial, generator)
            {}
        }
        self.partials.entry(partial.clone()).or_default().visits += 1;
        Some(Team { parent, partial, size })
    }

    /// Drops an item that seems worth little, and whose loss few teams have tried to make good.
    fn drop_one(&self, items: &mut Vec<usize>, generator: &mut Generator) -> bool {
        let mut free = items.clone();
        free.retain(|&item| !self.settings.bounds.is_kept(item));
        free.sort_by(|&a, &b| self.worth[a].total_cmp(&self.worth[b]));
        let weights = free.iter().enumerate().map(|(rank, item)| {
            let rest: Vec<_> = items.iter().copied().filter(|other| other != item).collect();
            let visits = self.partials.get(&rest).map_or(0, |partial| partial.visits);
            f64::from(1 + visits).powi(-3) / (1 + rank) as f64
        });
        let Some(at) = Roulette::new(weights).spin(generator) else { return false };
        items.retain(|&item| item != free[at]);
        true
    }

    pub(super) fn construct(
        &mut self,
        archive: &Archive,
        generator: &mut Generator,
    ) -> Vec<Candidate> {
        self.partial_subsets(generator);
        let mut ants: IndexSet<_> = std::mem::take(&mut self.settings.start).into_iter().collect();
        let is_new =
            |ant: &Candidate, ants: &IndexSet<_>| archive.get(ant).is_none() && !ants.contains(ant);
        if self.teams.is_empty() {
            let mut wheel = self.wheel();
            for _ in ants.len()..self.settings.n_ants {
                let attempts = repeat_with(|| self.fresh_ant(&mut wheel, generator));
                ants.extend(attempts.take(RETRIES).find(|ant| is_new(ant, &ants)));
            }
            return ants.into_iter().collect();
        }
        let can_tune = self.settings.tables.iter().any(|table| table.n_levels > 1);
        let jobs = (0..self.teams.len()).flat_map(|team| TEAM.map(|job| (team, job)));
        for (at, job) in jobs.take(self.settings.n_ants) {
            let team = &self.teams[at];
            let attempts = (0..RETRIES).filter_map(|attempt| match job {
                Job::Tune if can_tune => self.tune(team, generator),
                Job::Add | Job::Tune => Some(self.complete(team, generator)),
                Job::Drop => self.shrink(team, attempt, generator),
            });
            if let Some(ant) = { attempts }.find(|ant| is_new(ant, &ants)) {
                self.built.push((ant.clone(), at));
                ants.insert(ant);
            }
        }
        ants.into_iter().collect()
    }

    /// An ant that starts empty. There are such only while no candidate has a score.
    fn fresh_ant(&self, wheel: &mut Roulette, generator: &mut Generator) -> Candidate {
        let levels = self.levels.iter().filter_map(|each| each.wheel().spin(generator)).collect();
        let sizes = self.leaders.sizes();
        // A larger subset would have to take items that the heuristic rules out.
        let visible = self.appeal.iter().filter(|&&appeal| appeal > 0.0).count();
        let size = sizes[generator.random_range(0..sizes.len())].min(visible).max(sizes[0]);
        let bounds = &self.settings.bounds;
        Candidate { items: bounds.draw(bounds.keep().to_vec(), size, wheel, generator), levels }
    }

    /// Eq. 5. The visibility of an item is 1 / its rank squared, since the caller's estimates put
    /// items in a fair order but have no reliable scale.
    fn complete(&self, team: &Team, generator: &mut Generator) -> Candidate {
        let bounds = &self.settings.bounds;
        let mut size = team.size;
        while bounds.has_budget() && size < self.leaders.largest_size() && generator.random() {
            size += 1;
        }
        let partial = team.partial.clone();
        let items = if let Some(suited) = &self.partials[&team.partial].suited {
            let weight = |at: usize| self.trails()[suited[at]] / ((1 + at) as f64).powi(2);
            let mut wheel = Roulette::new((0..suited.len()).map(weight));
            let order = std::iter::from_fn(|| wheel.take(generator)).map(|at| suited[at]);
            bounds.fill(partial, size, order.filter(|item| !team.partial.contains(item)))
        } else {
            bounds.draw(partial, size, &mut self.wheel(), generator)
        };
        Candidate { items, levels: team.parent.levels.clone() }
    }

    /// The team's partial subset at the first attempt, and then the parent without one item.
    fn shrink(&self, team: &Team, attempt: usize, generator: &mut Generator) -> Option<Candidate> {
        let mut ant = team.parent.clone();
        if attempt == 0 {
            ant.items.clone_from(&team.partial);
        } else {
            self.drop_one(&mut ant.items, generator);
        }
        self.settings.bounds.allows(&ant.items).then_some(ant)
    }

    fn tune(&self, team: &Team, generator: &mut Generator) -> Option<Candidate> {
        let mut ant = team.parent.clone();
        let at = Roulette::new(self.levels.iter().map(|_| 1.0)).spin(generator)?;
        let table = self.settings.tables[at];
        ant.levels[at] = if table.ordered && generator.random_bool(0.8) {
            let step = if generator.random() { 1 } else { -1 };
            ant.levels[at].saturating_add_signed(step).min(table.n_levels - 1)
        } else {
            self.levels[at].wheel().spin(generator)?
        };
        Some(ant)
    }

    /// Lets a scored candidate compete with the best of its size.
    fn admit(&mut self, candidate: &Candidate, archive: &Archive) {
        if let Some(score) = archive.score(candidate) {
            self.leaders.admit(candidate, self.settings.bounds.size(&candidate.items), score);
        }
    }

    /// Eq. 6, applied to the items that ants tried: no other trail has anything to learn from.
    pub(super) fn update(&mut self, ants: &[Candidate], archive: &Archive) {
        for ant in ants {
            self.admit(ant, archive);
        }
        let (rate, teams) = (self.settings.evaporation, std::mem::take(&mut self.teams));
        for (ant, team) in std::mem::take(&mut self.built) {
            let Team { parent, .. } = &teams[team];
            let Some(score) = archive.score(&ant) else { continue };
            let reward = if self.leaders.holds(&ant) { REWARD } else { 0.0 };
            let added: Vec<_> = ant.items.iter().filter(|i| !parent.items.contains(i)).collect();
            for &item in &added {
                self.items.move_towards(*item, reward, rate);
            }
            if let Some(before) = archive.score(parent).filter(|_| added.is_empty()) {
                for &item in parent.items.iter().filter(|item| !ant.items.contains(item)) {
                    self.worth[item] = before - score;
                }
            }
        }
        // The best subset's own items and levels never get added, and would else be forgotten.
        let Some((best, _)) = archive.best() else { return };
        for &item in &best.items {
            self.items.move_towards(item, TRAIL_BOUNDS.1, rate);
        }
        for (trails, &level) in self.levels.iter_mut().zip(&best.levels) {
            trails.evaporate(rate);
            trails.deposit(level, rate * TRAIL_BOUNDS.1);
        }
    }
}
