//! A limit on what the items of a subset cost together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::{ensure, ensure_options};

/// Sums of costs round, and 0.1 + 0.2 must fit a budget of 0.3.
const ROUNDING: f64 = 1e-12;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Budget {
    costs: Vec<f64>,
    limit: f64,
    /// The cost of the cheapest item.
    least: f64,
    /// The cheapest subset that has an allowed size.
    cheapest: Vec<usize>,
}

impl Budget {
    /// A budget for the subsets that hold `keep` and have from `min` to `max` columns, of which
    /// there must be one.
    pub fn new(
        costs: Vec<f64>,
        limit: f64,
        widths: &[usize],
        keep: &[usize],
        (min, max): (usize, usize),
    ) -> Result<Self> {
        ensure!(
            costs.len() == widths.len(),
            "got {} costs for {} items",
            costs.len(),
            widths.len()
        );
        ensure!(
            costs.iter().all(|cost| cost.is_finite() && *cost >= 0.0),
            "costs must be finite and not negative"
        );
        let budget = Self {
            least: costs.iter().copied().fold(f64::INFINITY, f64::min),
            cheapest: cheapest(&costs, widths, keep, (min, max)),
            costs,
            limit,
        };
        let kept = budget.cost(keep);
        ensure_options!(
            budget.covers(kept),
            "`max_cost={limit}` is below the {kept} that the columns in `keep` cost"
        );
        let least = budget.cost(&budget.cheapest);
        ensure_options!(
            budget.covers(least),
            "`max_cost={limit}` is below {least}, the cost of the cheapest choice that has \
             `min_features={min}` columns"
        );
        Ok(budget)
    }

    pub fn cost(&self, items: &[usize]) -> f64 {
        items.iter().fold(0.0, |sum, &item| sum + self.costs[item])
    }

    pub fn covers(&self, cost: f64) -> bool {
        cost <= self.limit * (1.0 + ROUNDING)
    }

    /// Whether nothing at all can be added to a subset of this cost.
    pub fn is_spent(&self, cost: f64) -> bool {
        !self.covers(cost + self.least)
    }

    pub fn cheapest(&self) -> &[usize] {
        &self.cheapest
    }
}

/// Solves the knapsack problem. Among items of one width the cheaper are always better, so only
/// how many to take of each width is open.
fn cheapest(
    costs: &[f64],
    widths: &[usize],
    keep: &[usize],
    (min, max): (usize, usize),
) -> Vec<usize> {
    let mut by_width = BTreeMap::<usize, Vec<usize>>::new();
    for item in (0..costs.len()).filter(|item| keep.binary_search(item).is_err()) {
        by_width.entry(widths[item]).or_default().push(item);
    }
    // For each size: its least cost, and the number of items of each width so far.
    let kept = keep.iter().map(|&item| widths[item]).sum();
    let mut best = BTreeMap::from([(kept, (0.0, Vec::new()))]);
    for (&width, items) in &mut by_width {
        items.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        let mut next = BTreeMap::<usize, (f64, Vec<usize>)>::new();
        for (&start, (cost, counts)) in &best {
            let most = min.saturating_sub(start).div_ceil(width).min((max - start) / width);
            let mut cost = *cost;
            for count in 0..=most.min(items.len()) {
                let size = start + count * width;
                if next.get(&size).is_none_or(|(known, _)| cost < *known) {
                    next.insert(size, (cost, [&counts[..], &[count]].concat()));
                }
                cost += items.get(count).map_or(0.0, |&item| costs[item]);
            }
        }
        best = next;
    }
    let counts = best.range(min..).map(|(_, found)| found).min_by(|a, b| a.0.total_cmp(&b.0));
    let taken = by_width.values().zip(counts.iter().flat_map(|found| &found.1));
    let mut items: Vec<_> =
        taken.flat_map(|(items, &count)| &items[..count]).chain(keep).copied().collect();
    items.sort_unstable();
    items
}
