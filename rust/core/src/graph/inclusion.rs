//! Ants that walk among subsets in proportion to their evidence. A trail becomes a probability.
//!
//! The walk is the weighted tempered Gibbs sampler of Zanella and Roberts (2019). At each step an
//! ant drops or takes one item. A held item is dropped at its *pace*, and any other is taken at its
//! pace times its odds. Whatever the paces, the time that an ant spends on a subset is then in
//! proportion to its posterior probability. The trails set the paces, so that ants spend their
//! steps where the answer is in doubt.
//!
//! Each item belongs to one or two *owners*, and an owner is present if any of its items is held.
//! The trails lie on the owners. These ants need no archive: they seldom meet a subset twice.

use rand::{RngExt, SeedableRng};

use crate::error::ensure;
use crate::{Error, Generator, Result};

/// The steps of each ant in an iteration.
const STEPS: usize = 32;
/// The iterations before which the ants' agreement says nothing.
const FEWEST_ITERATIONS: usize = 64;

/// The owners of each item. An item with only one names it twice.
#[derive(Debug, Clone)]
pub struct Owners {
    of_items: Vec<[usize; 2]>,
    count: usize,
}

impl Owners {
    /// Owners are numbered from 0.
    pub fn new(of_items: Vec<[usize; 2]>) -> Self {
        let count = of_items.iter().flatten().max().map_or(0, |last| last + 1);
        Self { of_items, count }
    }

    /// The number of items.
    pub fn n_items(&self) -> usize {
        self.of_items.len()
    }

    /// The distinct owners of an item.
    pub fn of(&self, item: usize) -> &[usize] {
        let both = &self.of_items[item];
        &both[usize::from(both[0] == both[1])..]
    }

    /// For each owner, how many of its items a subset holds.
    pub fn counts(&self, subset: &[usize]) -> Vec<u32> {
        let mut counts = vec![0; self.count];
        for &owner in subset.iter().flat_map(|&item| self.of(item)) {
            counts[owner] += 1;
        }
        counts
    }

    /// # Errors
    /// Unless the subset's items exist and ascend.
    pub fn check(&self, subset: &[usize]) -> Result<()> {
        ensure!(
            subset.is_sorted_by(|a, b| a < b) && subset.iter().all(|&item| item < self.n_items()),
            "the subset {subset:?} must ascend, and stay below {} items",
            self.n_items()
        );
        Ok(())
    }
}

#[derive(Debug, Clone)]
struct Ant {
    subset: Vec<usize>,
    /// For each owner, the sum of its chances over the time that the ant has walked.
    deposits: Vec<f64>,
    time: f64,
    /// One subset of this iteration, drawn by the time spent on it, and the iteration's time.
    sample: (Vec<usize>, f64),
}

impl Ant {
    /// Deposits for the time on this subset, and moves on. `rates` is room to work in.
    fn step(
        &mut self,
        (owners, paces): (&Owners, &[f64]),
        log_odds: &[f64],
        rates: &mut Vec<f64>,
        generator: &mut Generator,
    ) {
        rates.clear();
        rates.extend_from_slice(log_odds);
        self.subset.iter().for_each(|&item| rates[item] = 0.0);
        // All rates are divided by the highest odds, which may be too large for a float.
        let highest = rates.iter().copied().fold(0.0, f64::max);
        let one = (-highest).exp();
        for rate in &mut *rates {
            *rate = (*rate - highest).exp();
        }
        let total: f64 = rates.iter().zip(paces).map(|(rate, pace)| rate * pace).sum();
        let time = one / total.max(1e-100);
        if time > 0.0 {
            self.deposit(owners, time, |item| rates[item] / (rates[item] + one), log_odds);
            self.sample.1 += time;
            if generator.random::<f64>() * self.sample.1 < time {
                self.sample.0.clone_from(&self.subset);
            }
        }

        let mut ball = generator.random::<f64>() * total;
        let chosen = rates.iter().zip(paces).position(|(rate, pace)| {
            ball -= rate * pace;
            ball < 0.0
        });
        match chosen.map(|item| (item, self.subset.binary_search(&item))) {
            Some((_, Ok(at))) => drop(self.subset.remove(at)),
            Some((item, Err(at))) => self.subset.insert(at, item),
            None => {}
        }
    }

    /// Deposits an estimate of each owner's presence, which varies less than whether it is present.
    /// It is unbiased, but may exceed 1 for an owner with several items.
    ///
    /// Two subsets that differ in an owner's only item both deposit that item's chance. Together
    /// they deposit the probability of the larger one, as a plain count would.
    fn deposit(
        &mut self,
        owners: &Owners,
        time: f64,
        chance: impl Fn(usize) -> f64,
        log_odds: &[f64],
    ) {
        let counts = owners.counts(&self.subset);
        for item in 0..owners.n_items() {
            for &owner in owners.of(item).iter().filter(|&&owner| counts[owner] == 0) {
                self.deposits[owner] += time * chance(item);
            }
        }
        for &item in &self.subset {
            for &owner in owners.of(item) {
                self.deposits[owner] += match counts[owner] {
                    1 => time / (1.0 + (-log_odds[item]).exp()),
                    // These add up to `time`.
                    several => time / f64::from(several),
                };
            }
        }
        self.time += time;
    }

    fn trail(&self, owner: usize) -> f64 {
        self.deposits[owner] / self.time.max(f64::MIN_POSITIVE)
    }
}

/// The ants, their trails, and what they have seen.
#[derive(Debug, Clone)]
pub struct InclusionGraph {
    owners: Owners,
    ants: Vec<Ant>,
    least_pace: f64,
    paces: Vec<f64>,
    generator: Generator,
    /// The trails after each iteration.
    pub history: Vec<Vec<f64>>,
    /// For each iteration and ant, a subset that it was on, and the time that this stands for.
    pub samples: Vec<(Vec<usize>, f64)>,
}

impl InclusionGraph {
    /// Starts an ant on each subset. `least_pace` is that of an item whose trails are 0 or 1, where
    /// a trail of a half gives 1. So with a `least_pace` of 1, the trails steer nothing.
    ///
    /// # Errors
    /// If a start is no subset of the items, there are under two, or the pace is not in (0, 1].
    pub fn new(
        owners: Owners,
        starts: Vec<Vec<usize>>,
        least_pace: f64,
        seed: u64,
    ) -> Result<Self> {
        ensure!(starts.len() > 1, "agreement needs two ants, got {}", starts.len());
        ensure!(0.0 < least_pace && least_pace <= 1.0, "the pace {least_pace} is not in (0, 1]");
        starts.iter().try_for_each(|start| owners.check(start))?;
        let ant = |subset: Vec<usize>| Ant {
            sample: (subset.clone(), 0.0),
            subset,
            deposits: vec![0.0; owners.count],
            time: 0.0,
        };
        Ok(Self {
            ants: starts.into_iter().map(ant).collect(),
            paces: vec![1.0; owners.n_items()],
            owners,
            least_pace,
            generator: Generator::seed_from_u64(seed),
            history: Vec::new(),
            samples: Vec::new(),
        })
    }

    /// Walks until [`Self::error`] is within `tolerance`, or for `max_iter` more iterations.
    ///
    /// `visibility` gets the ants' subsets. It gives, for each ant in turn and each item, the log
    /// odds that the item belongs, given which of the others the ant holds.
    ///
    /// # Errors
    /// Whatever `visibility` returns, or if its answer has the wrong length, a NaN or +inf.
    pub fn run<E: From<Error>>(
        &mut self,
        mut visibility: impl FnMut(&[&[usize]]) -> std::result::Result<Vec<f64>, E>,
        max_iter: usize,
        tolerance: f64,
    ) -> std::result::Result<(), E> {
        for _ in 0..max_iter {
            self.evaporate();
            for _ in 0..STEPS {
                let subsets: Vec<_> = self.ants.iter().map(|ant| &ant.subset[..]).collect();
                let log_odds = visibility(&subsets)?;
                self.construct(&log_odds)?;
            }
            self.steer();
            if self.history.len() >= FEWEST_ITERATIONS && self.error() <= tolerance {
                break;
            }
        }
        Ok(())
    }

    /// Iteration t comes to weigh t, so that the starts are forgotten and the trails still settle.
    fn evaporate(&mut self) {
        let done = self.history.len() as f64;
        for ant in &mut self.ants {
            ant.deposits.iter_mut().for_each(|deposit| *deposit *= done / (done + 1.0));
            ant.time *= done / (done + 1.0);
        }
    }

    fn construct(&mut self, log_odds: &[f64]) -> Result<()> {
        let n_items = self.owners.n_items();
        ensure!(
            log_odds.len() == n_items * self.ants.len()
                && log_odds.iter().all(|&each| each < f64::INFINITY),
            "the visibility must be {n_items} log odds for each ant, and none NaN or +inf"
        );
        let mut rates = Vec::with_capacity(n_items);
        for (ant, own) in self.ants.iter_mut().zip(log_odds.chunks(n_items.max(1))) {
            ant.step((&self.owners, &self.paces), own, &mut rates, &mut self.generator);
        }
        Ok(())
    }

    /// Ends an iteration. An item's pace follows the variance of its most doubtful owner.
    fn steer(&mut self) {
        let trails = self.trails();
        for (item, pace) in self.paces.iter_mut().enumerate() {
            let doubts =
                self.owners.of(item).iter().map(|&at| 4.0 * trails[at] * (1.0 - trails[at]));
            *pace = doubts.fold(self.least_pace, f64::max);
        }
        self.history.push(trails);
        for ant in &mut self.ants {
            self.samples.push((ant.sample.0.clone(), std::mem::take(&mut ant.sample.1)));
        }
    }

    /// The probability that each owner is present, as the mean of the ants' own trails.
    pub fn trails(&self) -> Vec<f64> {
        (0..self.owners.count).map(|owner| self.mean_trail(owner).min(1.0)).collect()
    }

    fn mean_trail(&self, owner: usize) -> f64 {
        self.ants.iter().map(|ant| ant.trail(owner)).sum::<f64>() / self.ants.len() as f64
    }

    /// The largest standard error of a trail, from how much the ants disagree.
    pub fn error(&self) -> f64 {
        let n_ants = self.ants.len() as f64;
        let squares = |owner| {
            let mean = self.mean_trail(owner);
            self.ants.iter().map(|ant| (ant.trail(owner) - mean).powi(2)).sum::<f64>()
        };
        ((0..self.owners.count).map(squares).fold(0.0, f64::max) / n_ants / (n_ants - 1.0)).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Items 0 and 1 stand in for each other, and 4 is a pair of the owners of 2 and 3.
    fn log_evidence(held: usize) -> f64 {
        let has = |item: usize| f64::from(held >> item & 1 == 1);
        800.0 * has(0).max(has(1)) - 3.0 * has(0) - 4.0 * has(1) - has(2) - 2.0 * has(3) - has(4)
    }

    #[test]
    fn the_trails_become_the_probabilities_whatever_the_paces() {
        let weight = |held| (log_evidence(held) - 800.0).exp();
        let exact = [0b1, 0b10, 0b10100, 0b11000].map(|items| {
            (0..32).filter(|held| held & items != 0).map(weight).sum::<f64>()
                / (0..32).map(weight).sum::<f64>()
        });
        let visibility = |subsets: &[&[usize]]| {
            let masks = subsets.iter().map(|each| each.iter().map(|item| 1 << item).sum::<usize>());
            let odds =
                |held: usize, bit: usize| log_evidence(held | bit) - log_evidence(held & !bit);
            Ok::<_, Error>(
                masks.flat_map(|held| (0..5).map(move |at| odds(held, 1 << at))).collect(),
            )
        };
        for least_pace in [0.05, 1.0] {
            let owners = Owners::new(vec![[0, 0], [1, 1], [2, 2], [3, 3], [2, 3]]);
            let mut graph = InclusionGraph::new(owners, vec![vec![]; 8], least_pace, 0).unwrap();
            graph.run(visibility, 10_000, 0.003).unwrap();
            assert!(graph.history.len() < 10_000);
            for (found, exact) in graph.trails().iter().zip(exact) {
                assert!((found - exact).abs() < 0.012, "{found} for {exact}");
            }
        }
    }

    #[test]
    fn a_visibility_that_cannot_be_used_is_refused() {
        let mut graph =
            InclusionGraph::new(Owners::new(vec![[0, 0]]), vec![vec![]; 2], 1.0, 0).unwrap();
        for answer in [vec![0.0], vec![0.0, f64::NAN], vec![f64::INFINITY, 0.0]] {
            assert!(graph.run(|_| Ok::<_, Error>(answer.clone()), 1, 0.0).is_err());
        }
    }
}
