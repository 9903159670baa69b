//! C4.5 (Quinlan 1993): a tree grown by gain ratio, collapsed, and pruned with subtree raising.

use std::mem::take;
use std::ops::Range;

use super::pruning::{is_no_worse, training_errors};
use super::split::{Case, Splitter};
use super::tree::Test;
use super::{Examples, SLACK, Settings, Tree, alone, normalise};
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
    alone(poll, |stop| {
        let (splitter, cases) = Splitter::new(data, weights, settings, stop)?;
        let mut draft = Draft::grow(splitter, cases)?;
        draft.collapse();
        if prune {
            draft.prune()?;
        }
        Ok(Tree::flatten(data.n_classes, |at| {
            let node = &draft.nodes[at];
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
    alone(poll, |stop| {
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
                    // Where no training row went, the parent answers.
                    if totals[children.start + branch] > SLACK {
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
    /// The errors of the subtree: on the training rows while collapsing, and expected in pruning.
    errors: f64,
}

/// A tree in the making. Children come after their parent.
struct Draft<'a> {
    splitter: Splitter<'a>,
    nodes: Vec<Node>,
}

impl<'a> Draft<'a> {
    fn grow(splitter: Splitter<'a>, cases: Vec<Case>) -> Result<Self> {
        let leaf =
            |cases: Vec<Case>| Node { counts: splitter.counts(&cases), cases, ..Node::default() };
        let (mut nodes, mut at) = (vec![leaf(cases)], 0);
        while at < nodes.len() {
            if let Some(test) = splitter.choose(&nodes[at].cases, &nodes[at].counts)? {
                let branches = splitter.deal(test, &take(&mut nodes[at].cases));
                nodes[at].test = test;
                nodes[at].children = nodes.len()..nodes.len() + branches.len();
                nodes.extend(branches.into_iter().map(leaf));
            }
            at += 1;
        }
        Ok(Self { splitter, nodes })
    }

    /// Turns each subtree that fits the training rows no better than a leaf into one.
    fn collapse(&mut self) {
        for at in (0..self.nodes.len()).rev() {
            let node = &self.nodes[at];
            self.nodes[at].errors = if node.children.is_empty() {
                training_errors(&node.counts)
            } else {
                self.below(at)
            };
        }
        let mut pending = vec![0];
        while let Some(at) = pending.pop() {
            if self.nodes[at].errors >= training_errors(&self.nodes[at].counts) - 1e-3 {
                self.nodes[at].cases = self.gather(at);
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
            let heavier =
                |best, child| if weight(child) > weight(best) - SLACK { child } else { best };
            let heaviest = children.clone().fold(children.start, heavier);
            let (cases, as_tree) = (self.gather(at), self.below(at));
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

    fn below(&self, at: usize) -> f64 {
        self.nodes[self.nodes[at].children.clone()].iter().map(|child| child.errors).sum()
    }

    /// The cases of a subtree, with the pieces of each row joined again.
    fn gather(&self, at: usize) -> Vec<Case> {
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
                pending.extend(children.clone().zip(self.splitter.deal(*test, &cases)));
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
                pending.extend(node.children.clone().zip(self.splitter.deal(node.test, &cases)));
            }
        }
        Ok(())
    }
}
