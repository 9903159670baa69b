//! Tests of one column, and trees of them as flat vectors.

use std::ops::Range;

use super::data::category;
use crate::Result;
use crate::error::ensure;

/// A question about one column.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Test {
    pub column: usize,
    /// Values up to it take branch 0, and others branch 1. NaN means a branch for each category.
    pub threshold: f64,
}

impl Test {
    /// The branch that a value takes, or none for a missing value.
    pub fn branch(self, value: f64, n_branches: usize) -> Option<usize> {
        if self.threshold.is_nan() {
            category(value, n_branches)
        } else {
            (!value.is_nan()).then_some(usize::from(value > self.threshold))
        }
    }
}

/// A tree with its nodes in breadth-first order.
#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    /// The column that each node tests. It means nothing in a leaf.
    pub columns: Vec<usize>,
    /// Values up to a node's threshold go to its first child. NaN marks a nominal test.
    pub thresholds: Vec<f64>,
    /// The children of node `i` are `starts[i]..starts[i + 1]`.
    pub starts: Vec<usize>,
    /// `width` numbers for each node: its class weights, or its linear model.
    pub values: Vec<f64>,
    /// The length of a node's values.
    pub width: usize,
}

impl Tree {
    /// Lays out what can be reached from node 0. `node` gives a test, children and values.
    pub(super) fn flatten<'a>(
        width: usize,
        node: impl Fn(usize) -> (Test, Range<usize>, &'a [f64]),
    ) -> Self {
        let mut tree =
            Self { columns: vec![], thresholds: vec![], starts: vec![1], values: vec![], width };
        let mut queue = vec![0];
        while let Some(&at) = queue.get(tree.columns.len()) {
            let (test, children, values) = node(at);
            let test = if children.is_empty() { Test::default() } else { test };
            queue.extend(children);
            tree.columns.push(test.column);
            tree.thresholds.push(test.threshold);
            tree.starts.push(queue.len());
            tree.values.extend(values);
        }
        tree
    }

    /// Checks that predicting on a table of `n_columns` stays in bounds and terminates.
    pub(super) fn check(&self, n_columns: usize) -> Result<()> {
        let n = self.columns.len();
        ensure!(
            n > 0
                && self.width > 0
                && self.thresholds.len() == n
                && self.starts.len() == n + 1
                && Some(self.values.len()) == n.checked_mul(self.width),
            "the tree is damaged: its arrays differ in length"
        );
        ensure!(
            self.values.iter().all(|v| v.is_finite()),
            "the tree is damaged: a value is not finite"
        );
        for at in 0..n {
            let Range { start, end } = self.children(at);
            ensure!(
                at < start && start <= end && end <= n,
                "the tree is damaged: the children of node {at} are out of order"
            );
            ensure!(
                start == end
                    || self.columns[at] < n_columns
                        && (self.thresholds[at].is_nan() || end - start == 2),
                "the tree is damaged: the test of node {at} does not fit {n_columns} columns"
            );
        }
        Ok(())
    }

    pub(super) fn test(&self, at: usize) -> Test {
        Test { column: self.columns[at], threshold: self.thresholds[at] }
    }

    pub(super) fn children(&self, at: usize) -> Range<usize> {
        self.starts[at]..self.starts[at + 1]
    }

    pub(super) fn values(&self, at: usize) -> &[f64] {
        &self.values[at * self.width..][..self.width]
    }
}
