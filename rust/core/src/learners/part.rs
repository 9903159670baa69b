//! PART (Frank and Witten 1998): a list of rules, each the best leaf of a partial C4.5 tree.

use std::mem::take;
use std::ops::Range;

use super::pruning::is_no_worse;
use super::split::{Case, Splitter};
use super::tree::Test;
use super::{Examples, Settings, TIE_TOLERANCE, normalise, run_interruptibly};
use crate::Result;
use crate::error::ensure;
use crate::matrix::Columns;
use crate::parallel::Poll;

/// Rules in the order that they apply, with the conditions of all in one list.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rules {
    /// The conditions of rule `i` are `starts[i]..starts[i + 1]`.
    pub starts: Vec<usize>,
    /// The column of each condition.
    pub columns: Vec<usize>,
    /// The threshold of each condition, or NaN if its column is nominal.
    pub thresholds: Vec<f64>,
    /// The category that passes, or else 0 for "up to the threshold" and 1 for "above it".
    pub branches: Vec<usize>,
    /// For each condition, the fraction of a row's weight that passes if its value is missing.
    pub shares: Vec<f64>,
    /// The class weights of each rule, rule after rule.
    pub counts: Vec<f64>,
    /// The number of classes.
    pub n_classes: usize,
}

impl Rules {
    /// Learns one rule after another, each from the rows that earlier rules did not cover.
    ///
    /// # Errors
    /// If the weights do not fit the rows, or on an interrupt.
    pub fn fit(data: Examples, weights: &[f64], settings: Settings, poll: Poll) -> Result<Self> {
        run_interruptibly(poll, |stop| {
            let (splitter, mut cases) = Splitter::new(data, weights, settings, stop)?;
            let mut rules = Self { starts: vec![0], n_classes: data.n_classes, ..Self::default() };
            while !cases.is_empty() {
                stop.check()?;
                let rule = rules.starts.len() - 1;
                rules.push_best_leaf(&partial_tree(&splitter, cases.clone())?, settings);
                cases.retain_mut(|case| {
                    let left = 1.0 - rules.coverage(rule, data.x, case.row);
                    case.weight *= left;
                    left > TIE_TOLERANCE
                });
            }
            Ok(rules)
        })
    }

    /// The class probabilities of each row of `x`, row after row.
    ///
    /// # Errors
    /// If the rules are damaged or do not fit `x`, or on an interrupt.
    pub fn predict(&self, x: Columns, poll: Poll) -> Result<Vec<f64>> {
        self.check(x.n_columns())?;
        let mut frequencies = self.counts.clone();
        frequencies.chunks_mut(self.n_classes).for_each(normalise);
        run_interruptibly(poll, |stop| {
            let mut scores = vec![0.0; x.n_rows() * self.n_classes];
            for (row, scores) in scores.chunks_mut(self.n_classes).enumerate() {
                stop.check()?;
                let mut left = 1.0;
                for (rule, frequencies) in frequencies.chunks(self.n_classes).enumerate() {
                    let covered = left * self.coverage(rule, x, row);
                    for (score, frequency) in scores.iter_mut().zip(frequencies) {
                        *score += covered * frequency;
                    }
                    left -= covered;
                    if left <= 0.0 {
                        break;
                    }
                }
                normalise(scores);
            }
            Ok(scores)
        })
    }

    fn check(&self, n_columns: usize) -> Result<()> {
        let (n, n_rules) = (self.columns.len(), self.starts.len().saturating_sub(1));
        ensure!(
            !self.counts.is_empty()
                && Some(self.counts.len()) == n_rules.checked_mul(self.n_classes)
                && [self.thresholds.len(), self.branches.len(), self.shares.len()] == [n; 3]
                && self.starts.is_sorted()
                && self.starts[n_rules] == n,
            "the rules are damaged: their arrays do not fit each other"
        );
        ensure!(
            self.columns.iter().all(|&column| column < n_columns),
            "the rules are damaged: a condition does not fit {n_columns} columns"
        );
        ensure!(
            self.shares.iter().all(|share| (0.0..=1.0).contains(share))
                && self.counts.iter().all(|count| (0.0..f64::INFINITY).contains(count)),
            "the rules are damaged: a weight is out of range"
        );
        Ok(())
    }

    /// How much of a row a rule covers, from 0 to 1.
    fn coverage(&self, rule: usize, x: Columns, row: usize) -> f64 {
        let mut covered = 1.0;
        for at in self.starts[rule]..self.starts[rule + 1] {
            let test = Test { column: self.columns[at], threshold: self.thresholds[at] };
            match test.branch(x.column(test.column)[row], usize::MAX) {
                None => covered *= self.shares[at],
                Some(branch) if branch != self.branches[at] => return 0.0,
                Some(_) => {}
            }
        }
        covered
    }

    /// Adds the path to the heaviest leaf that was built.
    fn push_best_leaf(&mut self, nodes: &[Node], settings: Settings) {
        // The heaviest leaf under each node, and the child that leads to it.
        let mut best = vec![(0.0, None); nodes.len()];
        for (at, node) in nodes.iter().enumerate().rev() {
            if node.built && node.children.is_empty() && node.has_min_weight(settings) {
                best[at].0 = node.weight;
            }
            for child in node.children.clone() {
                if best[child].0 > best[at].0 + TIE_TOLERANCE {
                    best[at] = (best[child].0, Some(child));
                }
            }
        }
        let mut at = 0;
        while let Some(child) = best[at].1 {
            self.columns.push(nodes[at].test.column);
            self.thresholds.push(nodes[at].test.threshold);
            self.branches.push(child - nodes[at].children.start);
            self.shares.push((nodes[child].weight / nodes[at].weight).min(1.0));
            at = child;
        }
        self.starts.push(self.columns.len());
        self.counts.extend(&nodes[at].counts);
    }
}

struct Node {
    test: Test,
    children: Range<usize>,
    counts: Vec<f64>,
    weight: f64,
    entropy: f64,
    /// Emptied when the node is built.
    cases: Vec<Case>,
    built: bool,
}

impl Node {
    fn new(splitter: &Splitter, cases: Vec<Case>) -> Self {
        let counts = splitter.counts(&cases);
        let weight = counts.iter().sum();
        let entropy = splitter.information(&counts) / weight;
        Self { test: Test::default(), children: 0..0, counts, weight, entropy, cases, built: false }
    }

    fn has_min_weight(&self, settings: Settings) -> bool {
        self.weight > settings.min_leaf - TIE_TOLERANCE
    }
}

/// Expands children in order of rising entropy, and stops once a subtree survives pruning.
fn partial_tree(splitter: &Splitter, cases: Vec<Case>) -> Result<Vec<Node>> {
    let settings = splitter.settings;
    let (mut nodes, mut path) = (vec![Node::new(splitter, cases)], vec![0]);
    while let Some(&at) = path.last() {
        if !nodes[at].built {
            nodes[at].built = true;
            let cases = take(&mut nodes[at].cases);
            if let Some(test) = splitter.choose(&cases, &nodes[at].counts)? {
                let branches = splitter.partition(test, &cases);
                nodes[at].test = test;
                nodes[at].children = nodes.len()..nodes.len() + branches.len();
                nodes.extend(branches.into_iter().map(|cases| Node::new(splitter, cases)));
            }
        }
        let children = nodes[at].children.clone();
        let waiting =
            children.clone().filter(|&to| !nodes[to].built && nodes[to].has_min_weight(settings));
        let purer = |a: usize, b: usize| {
            if nodes[b].entropy < nodes[a].entropy - TIE_TOLERANCE { b } else { a }
        };
        if let Some(purest) = waiting.reduce(purer) {
            path.push(purest);
            continue;
        }
        let errors = |node: &Node| settings.expected_errors(&node.counts);
        let as_tree = nodes[children.clone()].iter().map(errors).sum();
        if !children.is_empty() && !is_no_worse(errors(&nodes[at]), as_tree) {
            break;
        }
        nodes[at].children = 0..0;
        path.pop();
    }
    Ok(nodes)
}
