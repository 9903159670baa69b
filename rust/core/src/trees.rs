//! The importance of each column to extremely randomised trees (Geurts, Ernst and Wehenkel 2006).
//! Trees see a signal that lies in a few thresholds, which a smooth kernel can miss.

use rand::{RngExt, SeedableRng};

use crate::error::ensure;
use crate::matrix::Columns;
use crate::parallel::{self, Poll};
use crate::{Generator, Result};

/// The trees are dealt into this many tasks on any number of threads, so that sums are added in
/// one order.
const TASKS: usize = 4;

/// One row to learn from. A split is judged by the squared error of a target vector that holds
/// `value` at position `class`: Gini impurity if every value is 1, and regression if every class
/// is 0.
#[derive(Debug, Clone, Copy)]
pub struct Row {
    /// Its position in the table.
    pub index: usize,
    /// Its class, counted from 0.
    pub class: usize,
    /// Its amount, or 1 for a class.
    pub value: f64,
    /// How much it counts, above zero.
    pub weight: f64,
}

/// A forest to grow.
pub struct Forest<'a> {
    /// The whole table.
    pub x: Columns<'a>,
    /// The rows to use.
    pub rows: &'a [Row],
    /// The columns to use.
    pub columns: &'a [usize],
    /// The number of trees, rounded up to a multiple of four.
    pub n_trees: usize,
    /// The columns tried at each node.
    pub n_tries: usize,
    /// A node with fewer rows is a leaf.
    pub min_split: usize,
    /// Fixes every draw.
    pub seed: u64,
}

impl Forest<'_> {
    /// For each of `columns`, the squared error that splits on it removed, over all trees.
    ///
    /// # Errors
    /// If a row or column is outside the table, or on an interrupt.
    pub fn importances(&self, n_threads: usize, poll: Poll) -> Result<Vec<f64>> {
        ensure!(!self.columns.is_empty(), "trees need a column");
        ensure!(
            self.rows.iter().all(|row| row.index < self.x.n_rows())
                && self.columns.iter().all(|&column| column < self.x.n_columns()),
            "a row or a column is out of range"
        );
        let n_classes = self.rows.iter().map(|row| row.class + 1).max().unwrap_or(1);
        let sums = parallel::map(TASKS, &mut vec![(); n_threads], poll, |task, (), stop| {
            let mut grower = Grower {
                forest: self,
                generator: Generator::seed_from_u64(self.seed.wrapping_mul(4) + task as u64),
                values: Vec::new(),
                whole: vec![0.0; n_classes],
                left: vec![0.0; n_classes],
                importances: vec![0.0; self.columns.len()],
            };
            let mut rows = self.rows.to_vec();
            for _ in 0..self.n_trees.div_ceil(TASKS) {
                stop.check()?;
                grower.grow(&mut rows);
            }
            Ok(grower.importances)
        })?;
        Ok((0..self.columns.len()).map(|at| sums.iter().map(|sum| sum[at]).sum()).collect())
    }
}

struct Grower<'a> {
    forest: &'a Forest<'a>,
    generator: Generator,
    /// The node's values of the column that is being tried.
    values: Vec<f64>,
    /// The weighted sums of the target, in the node and left of the threshold.
    whole: Vec<f64>,
    left: Vec<f64>,
    importances: Vec<f64>,
}

struct Split {
    /// A position in the forest's columns.
    at: usize,
    threshold: f64,
    gain: f64,
}

impl Grower<'_> {
    fn grow(&mut self, rows: &mut [Row]) {
        let mut nodes = vec![rows];
        while let Some(node) = nodes.pop() {
            let Some(split) = self.best_split(node) else { continue };
            self.importances[split.at] += split.gain;
            let column = self.forest.x.column(self.forest.columns[split.at]);
            let mut n_left = 0;
            for at in 0..node.len() {
                node.swap(at, n_left);
                n_left += usize::from(column[node[n_left].index] < split.threshold);
            }
            nodes.extend(<[_; 2]>::from(node.split_at_mut(n_left)));
        }
    }

    fn best_split(&mut self, node: &[Row]) -> Option<Split> {
        let is_pure = || node.iter().all(|a| (a.class, a.value) == (node[0].class, node[0].value));
        if node.len() < self.forest.min_split || is_pure() {
            return None;
        }
        self.whole.fill(0.0);
        for row in node {
            self.whole[row.class] += row.weight * row.value;
        }
        let weight = node.iter().map(|row| row.weight).sum();
        (0..self.forest.n_tries)
            .filter_map(|_| self.random_split(node, weight))
            .max_by(|a, b| a.gain.total_cmp(&b.gain))
    }

    /// Splits a random column at a random point of its range, unless it is constant here.
    fn random_split(&mut self, node: &[Row], weight: f64) -> Option<Split> {
        let at = self.generator.random_range(0..self.forest.columns.len());
        let column = self.forest.x.column(self.forest.columns[at]);
        self.values.clear();
        self.values.extend(node.iter().map(|row| column[row.index]));
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for &value in &self.values {
            (low, high) =
                (if value < low { value } else { low }, if value > high { value } else { high });
        }
        let threshold = low + (high - low) * self.generator.random::<f64>();
        if !(low < threshold && threshold <= high) {
            return None;
        }
        self.left.fill(0.0);
        let mut left_weight = 0.0;
        for (row, &value) in node.iter().zip(&self.values) {
            let counted = row.weight * f64::from(value < threshold);
            self.left[row.class] += counted * row.value;
            left_weight += counted;
        }
        let share = left_weight / weight;
        let sums = self.left.iter().zip(&self.whole);
        let spread: f64 = sums.map(|(left, whole)| (left - share * whole).powi(2)).sum();
        let gain = spread / (left_weight * (1.0 - share));
        gain.is_finite().then_some(Split { at, threshold, gain })
    }
}
