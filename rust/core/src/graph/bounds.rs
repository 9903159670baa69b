//! Drawing subsets that obey bounds on size and cost, by construction.

use serde::{Deserialize, Serialize};

use super::budget::Budget;
use super::checks::check_count;
use crate::error::{ensure, ensure_options};
use crate::roulette::Roulette;
use crate::{Generator, Result};

/// Which subsets are allowed. The size of a subset is the sum of its items' widths.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bounds {
    widths: Vec<usize>,
    keep: Vec<usize>,
    min: usize,
    max: usize,
    #[serde(default)]
    budget: Option<Budget>,
}

impl Bounds {
    /// Subsets that hold `keep`, with a size from `min` to `max`. An item wider than 1 is a
    /// group of columns.
    ///
    /// # Errors
    /// If no such subset exists.
    pub fn new(widths: Vec<usize>, mut keep: Vec<usize>, min: usize, max: usize) -> Result<Self> {
        let n_items = widths.len();
        check_count("n_features", n_items)?;
        for &width in &widths {
            check_count("the width of an item", width)?;
        }
        keep.sort_unstable();
        keep.dedup();
        for &item in &keep {
            ensure!(item < n_items, "keep holds {item}, which is out of range for {n_items} items");
        }
        let total: usize = widths.iter().sum();
        let kept: usize = keep.iter().map(|&item| widths[item]).sum();
        ensure_options!(min >= 1, "`min_features={min}` must be at least 1");
        ensure_options!(
            min <= total,
            "`min_features={min}` is above the {total} columns that there are"
        );
        ensure_options!(min <= max, "`min_features={min}` is above `max_features={max}`");
        ensure_options!(kept <= max, "`max_features={max}` is below the {kept} columns in `keep`");
        let bounds = Self { widths, keep, min: min.max(kept), max: max.min(total), budget: None };
        ensure_options!(
            bounds.allows(&bounds.top(&(0..n_items).collect::<Vec<_>>(), min)),
            "no choice of whole feature groups has from `min_features={min}` to \
             `max_features={max}` columns: widen the bounds"
        );
        Ok(bounds)
    }

    /// Every non-empty subset of `n_items`.
    pub fn any(n_items: usize) -> Self {
        Self { widths: vec![1; n_items], keep: Vec::new(), min: 1, max: n_items, budget: None }
    }

    /// The subsets of these bounds whose items cost at most `max_cost` together.
    ///
    /// # Errors
    /// If no such subset exists, or a cost is negative.
    pub fn with_budget(self, costs: Vec<f64>, max_cost: f64) -> Result<Self> {
        let budget = Budget::new(costs, max_cost, &self.widths, &self.keep, (self.min, self.max))?;
        Ok(Self { budget: Some(budget), ..self })
    }

    pub(super) fn has_budget(&self) -> bool {
        self.budget.is_some()
    }

    /// The number of items.
    pub fn n_items(&self) -> usize {
        self.widths.len()
    }

    pub(super) fn size(&self, items: &[usize]) -> usize {
        items.iter().map(|&item| self.widths[item]).sum()
    }

    /// Whether `items` is an allowed subset, in ascending order.
    pub(super) fn allows(&self, items: &[usize]) -> bool {
        items.is_sorted_by(|a, b| a < b)
            && items.iter().all(|&item| item < self.n_items())
            && self.keep.iter().all(|item| items.binary_search(item).is_ok())
            && (self.min..=self.max).contains(&self.size(items))
            && self.budget.as_ref().is_none_or(|budget| budget.covers(budget.cost(items)))
    }

    pub(super) fn is_kept(&self, item: usize) -> bool {
        self.keep.binary_search(&item).is_ok()
    }

    pub(super) fn keep(&self) -> &[usize] {
        &self.keep
    }

    /// The sizes on offer: every small one, then steps of a quarter, up to the largest.
    pub fn ladder(&self) -> Vec<usize> {
        let next =
            |&size: &usize| (size < self.max).then(|| (size + (size / 4).max(1)).min(self.max));
        std::iter::successors(Some(self.min), next).collect()
    }

    /// The allowed subset that takes items from the front of `order` until it has about `target`
    /// columns. `items` is where it starts: `keep` and perhaps more, none of them in `order`.
    pub(super) fn fill(
        &self,
        mut items: Vec<usize>,
        target: usize,
        mut order: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let target = target.clamp(self.min, self.max);
        let mut size = self.size(&items);
        let budget = self.budget.as_ref();
        let cost_of = |items: &[usize]| budget.map_or(0.0, |budget| budget.cost(items));
        let mut cost = cost_of(&items);
        let mut passed_over = Vec::new();
        while size < target && !budget.is_some_and(|budget| budget.is_spent(cost)) {
            let Some(item) = order.next() else { break };
            if budget.is_some_and(|budget| !budget.covers(cost + cost_of(&[item]))) {
                continue;
            }
            if size + self.widths[item] <= self.max {
                size += self.widths[item];
                cost += cost_of(&[item]);
                items.push(item);
            } else if size >= self.min {
                break;
            } else {
                passed_over.push(item);
            }
        }
        if size < self.min {
            items = if let Some(budget) = budget {
                self.complete_cheaply(items, budget)
            } else {
                // Groups can block each other: 3 of an allowed 4 leaves no room for a 2.
                let rest =
                    (0..self.n_items()).filter(|i| !items.contains(i) && !passed_over.contains(i));
                let all = items.iter().chain(&passed_over).copied().chain(rest);
                self.first_fit(all).unwrap_or(items)
            };
        }
        items.sort_unstable();
        items
    }

    /// For items that spent the budget on too few columns. The last of them give way, one by one,
    /// until items of the cheapest allowed subset can make up the rest.
    fn complete_cheaply(&self, mut wanted: Vec<usize>, budget: &Budget) -> Vec<usize> {
        wanted.retain(|&item| !self.is_kept(item));
        let mut spare = budget.cheapest().to_vec();
        spare.retain(|&item| !self.is_kept(item));
        spare.sort_by(|&a, &b| budget.cost(&[a]).total_cmp(&budget.cost(&[b])));
        let attempt = |count: usize| {
            let mut items = [&self.keep[..], &wanted[..count]].concat();
            let mut size = self.size(&items);
            for &item in spare.iter().filter(|item| !wanted[..count].contains(item)) {
                if size < self.min {
                    size += self.widths[item];
                    items.push(item);
                }
            }
            items.sort_unstable();
            self.allows(&items).then_some(items)
        };
        (1..=wanted.len()).rev().find_map(attempt).unwrap_or_else(|| budget.cheapest().to_vec())
    }

    /// The allowed subset of about `target` columns that follows a ranking of all items.
    pub fn top(&self, ranking: &[usize], target: usize) -> Vec<usize> {
        let free = ranking.iter().copied().filter(|&item| !self.is_kept(item));
        self.fill(self.keep.clone(), target, free)
    }

    /// Grows `items` to about `target` columns by drawing from `wheel` without replacement.
    pub(super) fn draw(
        &self,
        items: Vec<usize>,
        target: usize,
        wheel: &mut Roulette,
        generator: &mut Generator,
    ) -> Vec<usize> {
        for &item in &items {
            wheel.remove(item);
        }
        let items = self.fill(items, target, std::iter::from_fn(|| wheel.take(generator)));
        wheel.restore();
        items
    }

    /// An allowed subset from the shortest prefix of `order` that holds one (subset sum).
    fn first_fit(&self, order: impl Iterator<Item = usize>) -> Option<Vec<usize>> {
        let kept = self.size(&self.keep);
        // For each size reached, the item that first reached it.
        let mut reached_by = std::collections::BTreeMap::from([(kept, None)]);
        let mut free = order.filter(|&item| !self.is_kept(item));
        let mut size = kept;
        while size < self.min {
            let item = free.next()?;
            let Some(room) = self.max.checked_sub(self.widths[item]) else { continue };
            let grown: Vec<_> =
                reached_by.range(..=room).map(|(size, _)| size + self.widths[item]).collect();
            for grown in grown {
                reached_by.entry(grown).or_insert(Some(item));
                size = size.max(grown);
            }
        }
        let mut items = self.keep.clone();
        while let Some(item) = reached_by[&size] {
            items.push(item);
            size -= self.widths[item];
        }
        Some(items)
    }
}
