//! C4.5 (Quinlan 1993): a tree grown by gain ratio, collapsed, and pruned with subtree raising.

use std::mem::take;
use std::ops::Range;

use super::pruning::{is_no_worse, training_errors};
use super::split::{Case, Splitter};
use super::tree::Test;
use super::{Examples, Settings, TIE_TOLERANCE, Tree, normalise, run_interruptibly};
use crate::Result;
use crate::error::ensure;
use crate::matrix::Columns;
use crate::parallel::Poll;

/// Grows a tree whose values are the class weights of each node.
///
/// # Errors
/// If the weights do not fit the rows, or on an interrupt.
pub fn fit(
    data: Examples,
    weights: &[f64],
    settings: Settings,
    prune: bool,
    poll: Poll,
) -> Result<Tree> {
    run_interruptibly(poll, |stop| {
        let (splitter, cases) = Splitter::new(data, weights, settings, stop)?;
        let mut builder = TreeBuilder::grow(splitter, cases)?;
        builder.collapse();
        if prune {
            builder.prune()?;
        }
        Ok(Tree::flatten(data.n_classes, |at| {
            let node = &builder.nodes[at];
            (node.test, node.children.clone(), &node.counts)
        }))
    })
}

/// The class probabilities of each row of `x`, row after row.
///
/// # Errors
/// If the tree is damaged or does not fit `x`, or on an interrupt.
pub fn predict(tree: &Tree, x: Columns, poll: Poll) -> Result<Vec<f64>> {
    tree.check(x.n_columns())?;
    ensure!(tree.values.iter().all(|&v| v >= 0.0), "the tree is damaged: a weight is negative");
    let totals: Vec<f64> = tree.values.chunks(tree.width).map(|v| v.iter().sum()).collect();
    run_interruptibly(poll, |stop| {
        let (mut scores, mut paths) = (vec![0.0; x.n_rows() * tree.width], Vec::new());
        for (row, scores) in scores.chunks_mut(tree.width).enumerate() {
            stop.check()?;
            paths.push((0, 1.0));
            while let Some((at, share)) = paths.pop() {
                let (test, children) = (tree.test(at), tree.children(at));
                if !children.is_empty() {
                    let Some(branch) = test.branch(x.column(test.column)[row], children.len())
                    else {
                        paths.extend(children.map(|to| (to, share * totals[to] / totals[at])));
                        continue;
                    };
                    // If no training row took this branch, the parent's class weights are used.
                    if totals[children.start + branch] > TIE_TOLERANCE {
                        paths.push((children.start + branch, share));
                        continue;
                    }
                }
                for (score, count) in scores.iter_mut().zip(tree.values(at)) {
                    *score += share * count / totals[at].max(f64::MIN_POSITIVE);
                }
            }
            normalise(scores);
        }
        Ok(scores)
    })
}

#[derive(Default)]
struct Node {
    test: Test,
    children: Range<usize>,
    counts: Vec<f64>,
    /// Only leaves keep their cases, so that memory does not grow with depth.
    cases: Vec<Case>,
    /// The errors of the subtree: training errors during `collapse`, and expected errors during
    /// `prune`.
    errors: f64,
}

/// A tree while it is grown and pruned. In `nodes`, children come after their parent.
struct TreeBuilder<'a> {
    splitter: Splitter<'a>,
    nodes: Vec<Node>,
}

impl<'a> TreeBuilder<'a> {
    fn grow(splitter: Splitter<'a>, cases: Vec<Case>) -> Result<Self> {
        let leaf =
            |cases: Vec<Case>| Node { counts: splitter.counts(&cases), cases, ..Node::default() };
        let (mut nodes, mut at) = (vec![leaf(cases)], 0);
        while at < nodes.len() {
            if let Some(test) = splitter.choose(&nodes[at].cases, &nodes[at].counts)? {
                let branches = splitter.partition(test, &take(&mut nodes[at].cases));
                nodes[at].test = test;
                nodes[at].children = nodes.len()..nodes.len() + branches.len();
                nodes.extend(branches.into_iter().map(leaf));
            }
            at += 1;
        }
        Ok(Self { splitter, nodes })
    }

    /// Replaces a subtree by a leaf wherever it makes no fewer training errors than the leaf.
    fn collapse(&mut self) {
        for at in (0..self.nodes.len()).rev() {
            let node = &self.nodes[at];
            self.nodes[at].errors = if node.children.is_empty() {
                training_errors(&node.counts)
            } else {
                self.children_errors(at)
            };
        }
        let mut pending = vec![0];
        while let Some(at) = pending.pop() {
            if self.nodes[at].errors >= training_errors(&self.nodes[at].counts) - 1e-3 {
                self.nodes[at].cases = self.subtree_cases(at);
                self.nodes[at].children = 0..0;
            }
            pending.extend(self.nodes[at].children.clone());
        }
    }

    /// From the bottom up, puts a leaf or the heaviest child in a node's place if that is no worse.
    fn prune(&mut self) -> Result<()> {
        let mut pending = vec![(0, false)];
        while let Some((at, children_done)) = pending.pop() {
            let children = self.nodes[at].children.clone();
            let as_leaf = self.splitter.settings.expected_errors(&self.nodes[at].counts);
            if children.is_empty() {
                self.nodes[at].errors = as_leaf;
                continue;
            }
            if !children_done {
                pending.push((at, true));
                pending.extend(children.map(|child| (child, false)));
                continue;
            }
            let weight = |child: usize| self.nodes[child].counts.iter().sum::<f64>();
            let heavier = |best, child| {
                if weight(child) > weight(best) - TIE_TOLERANCE { child } else { best }
            };
            let heaviest = children.clone().fold(children.start, heavier);
            let (cases, as_tree) = (self.subtree_cases(at), self.children_errors(at));
            let as_branch = self.errors_with(heaviest, cases.clone())?;

            if is_no_worse(as_leaf, as_tree) && is_no_worse(as_leaf, as_branch) {
                let node = &mut self.nodes[at];
                (node.children, node.cases, node.errors) = (0..0, cases, as_leaf);
            } else if is_no_worse(as_branch, as_tree) {
                self.nodes[at] = take(&mut self.nodes[heaviest]);
                self.reroute(at, cases)?;
                pending.push((at, false));
            } else {
                self.nodes[at].errors = as_tree;
            }
        }
        Ok(())
    }

    fn children_errors(&self, at: usize) -> f64 {
        self.nodes[self.nodes[at].children.clone()].iter().map(|child| child.errors).sum()
    }

    /// The cases of a subtree. A row that a missing value spread over several leaves becomes one
    /// case again.
    fn subtree_cases(&self, at: usize) -> Vec<Case> {
        let (mut cases, mut pending) = (Vec::<Case>::new(), vec![at]);
        while let Some(at) = pending.pop() {
            cases.extend(&self.nodes[at].cases);
            pending.extend(self.nodes[at].children.clone());
        }
        cases.sort_by_key(|case| case.row);
        let pieces = cases.chunk_by(|a, b| a.row == b.row);
        pieces.map(|pieces| Case { weight: super::split::weight_of(pieces), ..pieces[0] }).collect()
    }

    /// The expected errors of a subtree if it had these cases.
    fn errors_with(&self, at: usize, cases: Vec<Case>) -> Result<f64> {
        let (mut errors, mut pending) = (0.0, vec![(at, cases)]);
        while let Some((at, cases)) = pending.pop() {
            let Node { test, children, .. } = &self.nodes[at];
            if children.is_empty() {
                errors += self.splitter.settings.expected_errors(&self.splitter.counts(&cases));
            } else {
                self.splitter.stop.check()?;
                pending.extend(children.clone().zip(self.splitter.partition(*test, &cases)));
            }
        }
        Ok(errors)
    }

    /// Gives a subtree these cases in place of its own.
    fn reroute(&mut self, at: usize, cases: Vec<Case>) -> Result<()> {
        let mut pending = vec![(at, cases)];
        while let Some((at, cases)) = pending.pop() {
            self.splitter.stop.check()?;
            let node = &mut self.nodes[at];
            node.counts = self.splitter.counts(&cases);
            if node.children.is_empty() {
                node.cases = cases;
            } else {
                pending
                    .extend(node.children.clone().zip(self.splitter.partition(node.test, &cases)));
            }
        }
        Ok(())
    }
}
