//! The few best subsets of each size.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::Generator;
use crate::archive::Candidate;
use crate::roulette::Roulette;

/// The chance of each rank being drawn. No more than these are kept.
const RANK_SHARES: [f64; 4] = [0.6, 0.24, 0.1, 0.06];

/// For each size, distinct subsets with their best levels and scores, best first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Leaders {
    sizes: Vec<usize>,
    lists: Vec<Vec<(Candidate, f64)>>,
}

impl Leaders {
    pub fn new(sizes: Vec<usize>) -> Self {
        Self { lists: vec![Vec::new(); sizes.len()], sizes }
    }

    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    pub fn largest_size(&self) -> usize {
        self.sizes.last().copied().unwrap_or_default()
    }

    pub fn best_of_each_size(&self) -> Vec<Option<&Candidate>> {
        self.lists.iter().map(|list| list.first().map(|(candidate, _)| candidate)).collect()
    }

    pub fn holds(&self, candidate: &Candidate) -> bool {
        self.lists.iter().flatten().any(|(leader, _)| leader == candidate)
    }

    /// Puts a candidate of `size` columns in its place, if it has earned one.
    pub fn admit(&mut self, candidate: &Candidate, size: usize, score: f64) {
        let at = self.sizes.partition_point(|&each| each < size);
        let Some(list) = self.lists.get_mut(at) else { return };
        let is_same = |leader: &Candidate| leader.items == candidate.items;
        if list.iter().any(|(leader, best)| is_same(leader) && *best >= score) {
            return;
        }
        list.retain(|(leader, _)| !is_same(leader));
        list.insert(list.partition_point(|(_, best)| *best >= score), (candidate.clone(), score));
        list.truncate(RANK_SHARES.len());
    }

    /// A size and one of its subsets: the size with the best score if `leading`, and else any.
    pub fn draw(&self, leading: bool, generator: &mut Generator) -> Option<(usize, &Candidate)> {
        let filled: Vec<_> =
            (0..self.sizes.len()).filter(|&at| !self.lists[at].is_empty()).collect();
        let score = |at: usize| self.lists[at][0].1;
        let best = filled.iter().copied().max_by(|&a, &b| score(a).total_cmp(&score(b)))?;
        let at = if leading { best } else { filled[generator.random_range(0..filled.len())] };
        Some((self.sizes[at], self.draw_from(at, generator)?))
    }

    /// One of the subsets of the next size below `size` that has any.
    pub fn draw_smaller(&self, size: usize, generator: &mut Generator) -> Option<&Candidate> {
        let below = 0..self.sizes.partition_point(|&each| each < size);
        below.rev().find_map(|at| self.draw_from(at, generator))
    }

    fn draw_from(&self, at: usize, generator: &mut Generator) -> Option<&Candidate> {
        let list = &self.lists[at];
        let rank = Roulette::new(RANK_SHARES[..list.len()].iter().copied()).spin(generator)?;
        Some(&list[rank].0)
    }
}
