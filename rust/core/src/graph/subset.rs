//! Drawing subsets that obey size bounds, by construction.

use serde::{Deserialize, Serialize};

use super::checks::check_count;
use crate::error::ensure;
use crate::roulette::Roulette;
use crate::{Generator, Result};

/// Which subsets are allowed. The size of a subset is the sum of its items' widths.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bounds {
    widths: Vec<usize>,
    keep: Vec<usize>,
    min: usize,
    max: usize,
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
        ensure!(min >= 1, "min_features={min} must be at least 1");
        ensure!(min <= total, "min_features={min} is above the {total} columns that there are");
        ensure!(min <= max, "min_features={min} is above max_features={max}");
        ensure!(kept <= max, "max_features={max} is below the {kept} columns in keep");
        let bounds = Self { widths, keep, min: min.max(kept), max: max.min(total) };
        ensure!(
            bounds.allows(&bounds.top(&(0..n_items).collect::<Vec<_>>(), min)),
            "no choice of whole feature groups has from min_features={min} to \
             max_features={max} columns: widen the bounds"
        );
        Ok(bounds)
    }

    /// Every non-empty subset of `n_items`.
    pub fn any(n_items: usize) -> Self {
        Self { widths: vec![1; n_items], keep: Vec::new(), min: 1, max: n_items }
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
    fn fill(
        &self,
        mut items: Vec<usize>,
        target: usize,
        mut order: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let target = target.clamp(self.min, self.max);
        let mut size = self.size(&items);
        let mut passed_over = Vec::new();
        while size < target {
            let Some(item) = order.next() else { break };
            if size + self.widths[item] <= self.max {
                size += self.widths[item];
                items.push(item);
            } else if size >= self.min {
                break;
            } else {
                passed_over.push(item);
            }
        }
        if size < self.min {
            // Groups can block each other: 3 of an allowed 4 leaves no room for a 2.
            let all = items.iter().chain(&passed_over).copied();
            items = self.first_fit(all).unwrap_or(items);
        }
        items.sort_unstable();
        items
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
