//! M5' (Wang and Witten 1997) for a target of 0 and 1: a tree with linear models in its leaves.

use std::mem::take;
use std::ops::Range;

use super::data::{Key, Ranked, between};
use super::linear::Linear;
use super::tree::Test;
use super::{Tree, run_interruptibly};
use crate::Result;
use crate::error::ensure;
use crate::matrix::Columns;
use crate::parallel::{Interrupt, Poll};

/// A node is a leaf once its target's standard deviation is below this fraction of the root's.
const MIN_STD_FRACTION: f64 = 0.05;

/// The options of M5'.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// A node with fewer rows is a leaf.
    pub min_split: usize,
    /// The weight, in rows, of a parent's model when it is averaged with a child's.
    pub smoothing: f64,
}

/// Fits a tree to the indicator `in_class`. The values of a node are its number of rows, and then
/// in a leaf the intercept and the coefficients of its smoothed model.
///
/// # Errors
/// If `x` has a missing value or does not fit `in_class`, or on an interrupt.
pub fn fit(x: Columns, in_class: &[bool], settings: Settings, poll: Poll) -> Result<Tree> {
    let n = x.n_rows();
    ensure!(in_class.len() == n, "got {} targets for {n} rows", in_class.len());
    ensure!(u32::try_from(n + 1).is_ok(), "X has too many rows: {n}");
    ensure!(
        (0..x.n_columns()).all(|at| x.column(at).iter().all(|value| value.is_finite())),
        "a model tree needs finite values"
    );
    ensure!(
        (0.0..f64::INFINITY).contains(&settings.smoothing),
        "smoothing={} must be finite and not negative",
        settings.smoothing
    );
    run_interruptibly(poll, |stop| {
        let mut builder = TreeBuilder { x, in_class, stop, rows: (0..n).collect(), nodes: vec![] };
        builder.grow(settings.min_split)?;
        builder.prune()?;
        let values = builder.smooth(settings.smoothing);
        Ok(Tree::flatten(x.n_columns() + 2, |at| {
            (builder.nodes[at].test, builder.nodes[at].children.clone(), &values[at])
        }))
    })
}

/// The tree's value for each row of `x`.
///
/// # Errors
/// If the tree is damaged or does not fit `x`, or on an interrupt.
pub fn predict(tree: &Tree, x: Columns, poll: Poll) -> Result<Vec<f64>> {
    let width = x.n_columns();
    tree.check(width)?;
    ensure!(tree.width == width + 2, "the tree is damaged: its models do not fit {width} columns");
    run_interruptibly(poll, |stop| {
        let value = |row: usize| {
            let mut at = 0;
            while let children = tree.children(at)
                && !children.is_empty()
            {
                let test = tree.test(at);
                let branch = test.branch(x.column(test.column)[row], children.len());
                at = children.start + branch.unwrap_or(0);
            }
            let model = &tree.values(at)[1..];
            (0..width).fold(model[0], |sum, at| sum + model[at + 1] * x.column(at)[row])
        };
        (0..x.n_rows()).map(|row| stop.check().map(|()| value(row))).collect()
    })
}

#[derive(Default)]
struct Node {
    test: Test,
    children: Range<usize>,
    /// Its part of [`TreeBuilder::rows`].
    span: Range<usize>,
    model: Linear,
    /// The columns that its subtree tested before pruning.
    tested: Vec<usize>,
    /// The squared error and the number of parameters of its subtree after pruning.
    error: f64,
    size: usize,
}

/// A tree while it is grown and pruned. In `nodes`, children come after their parent.
struct TreeBuilder<'a> {
    x: Columns<'a>,
    in_class: &'a [bool],
    stop: &'a Interrupt<'a>,
    rows: Vec<usize>,
    nodes: Vec<Node>,
}

impl TreeBuilder<'_> {
    fn grow(&mut self, min_split: usize) -> Result<()> {
        let (ranked, mut order) = (Ranked::all(self.x, self.stop)?, Vec::new());
        let impurity = Impurity::new(self.rows.len());
        let count = |rows: &[usize]| rows.iter().filter(|&&row| self.in_class[row]).count();
        let std_dev = |n: usize, ones: usize| (ones as f64 * (n - ones) as f64).sqrt() / n as f64;
        let min_std = MIN_STD_FRACTION * std_dev(self.rows.len(), count(&self.rows));

        self.nodes.push(Node { span: 0..self.rows.len(), ..Node::default() });
        let mut pending = vec![0];
        while let Some(at) = pending.pop() {
            let span = self.nodes[at].span.clone();
            let rows = &mut self.rows[span.clone()];
            let (n, ones) = (rows.len(), count(rows));
            if n < min_split || ones == 0 || ones == n || std_dev(n, ones) < min_std {
                continue;
            }
            let (mut best, mut best_impurity) = (None, impurity.of(n, ones));
            for (column, ranked) in ranked.iter().enumerate() {
                self.stop.check()?;
                ranked.sort(rows.iter().copied(), &mut order);
                let is_one = |key: Key| self.in_class[rows[key.place()]];
                if let Some(size) = impurity.better_cut(&order, is_one, ones, &mut best_impurity) {
                    let threshold =
                        between(ranked.value(order[size - 1]), ranked.value(order[size]));
                    best = Some((Test { column, threshold }, span.start + size));
                }
            }
            if let Some((test, middle)) = best {
                rows.sort_by_key(|&row| self.x.column(test.column)[row] > test.threshold);
                let children = self.nodes.len()..self.nodes.len() + 2;
                pending.extend(children.clone());
                (self.nodes[at].test, self.nodes[at].children) = (test, children);
                let halves = [span.start..middle, middle..span.end];
                self.nodes.extend(halves.map(|span| Node { span, ..Node::default() }));
            }
        }
        Ok(())
    }

    /// From the bottom up, gives each node a model, and drops a subtree that does no better.
    fn prune(&mut self) -> Result<()> {
        let y: Vec<_> = self.in_class.iter().map(|&is_in| f64::from(is_in)).collect();
        for at in (0..self.nodes.len()).rev() {
            let mut node = take(&mut self.nodes[at]);
            (node.error, node.size) = (0.0, 1);
            for child in &mut self.nodes[node.children.clone()] {
                node.tested.extend(take(&mut child.tested).into_iter().chain([node.test.column]));
                node.error += child.error;
                node.size += child.size;
            }
            node.tested.sort_unstable();
            node.tested.dedup();

            let rows = &self.rows[node.span.clone()];
            node.model = Linear::fit(self.x, &y, rows, &node.tested, self.stop)?;
            let squared_error = |&row: &usize| (node.model.predict(self.x, row) - y[row]).powi(2);
            let (error, size) = (rows.iter().map(squared_error).sum(), node.model.terms.len() + 1);
            let as_tree = expected_error(rows.len(), node.error, node.size);
            // The ridge keeps a perfect model from an error of exactly zero.
            if node.children.is_empty() || expected_error(rows.len(), error, size) <= as_tree + 1e-6
            {
                (node.children, node.error, node.size) = (0..0, error, size);
            }
            self.nodes[at] = node;
        }
        Ok(())
    }

    /// The values of each node. Smoothing blends a prediction with that of each ancestor, which
    /// comes to one linear model for each leaf.
    fn smooth(&self, smoothing: f64) -> Vec<Vec<f64>> {
        let blank = vec![0.0; self.x.n_columns() + 2];
        let add = |mut values: Vec<f64>, share: f64, model: &Linear| {
            values[1] += share * model.intercept;
            for &(column, slope) in &model.terms {
                values[column + 2] += share * slope;
            }
            values
        };
        let mut values = vec![Vec::new(); self.nodes.len()];
        // Each entry: a node, its weight in the prediction, and its ancestors' weighted models.
        let mut pending = vec![(0, 1.0, blank.clone())];
        while let Some((at, share, above)) = pending.pop() {
            let node = &self.nodes[at];
            for child in node.children.clone() {
                let n = self.nodes[child].span.len() as f64;
                let own = share * n / (n + smoothing);
                pending.push((child, own, add(above.clone(), share - own, &node.model)));
            }
            let is_leaf = node.children.is_empty();
            values[at] = if is_leaf { add(above, share, &node.model) } else { blank.clone() };
            values[at][0] = node.span.len() as f64;
        }
        values
    }
}

/// The root mean squared error, raised for the parameters that were fitted to get it.
fn expected_error(n: usize, squared_error: f64, n_parameters: usize) -> f64 {
    let (n, v) = (n as f64, n_parameters as f64);
    (squared_error / n).sqrt() * if n <= v { 10.0 } else { (n + 2.0 * v) / (n - v) }
}

/// The impurity of n rows is n * variance^(1/5). For a target of 0 and 1, that equals
/// (n^3 * ones * zeros)^(1/5).
struct Impurity {
    fifth_roots: Vec<f64>,
}

impl Impurity {
    fn new(most: usize) -> Self {
        Self { fifth_roots: (0..=most).map(|n| (n as f64).powf(0.2)).collect() }
    }

    fn of(&self, n: usize, ones: usize) -> f64 {
        self.fifth_roots[n].powi(3) * (self.fifth_roots[ones] * self.fifth_roots[n - ones])
    }

    /// Finds the best cut in the middle three fifths of the rows. If its impurity is below `best`,
    /// updates `best` and returns the number of rows left of the cut.
    fn better_cut(
        &self,
        order: &[Key],
        is_one: impl Fn(Key) -> bool,
        ones: usize,
        best: &mut f64,
    ) -> Option<usize> {
        let (n, mut left, mut found) = (order.len(), 0, None);
        let margin = (n / 5).max(1);
        for size in 1..=n - margin {
            left += usize::from(is_one(order[size - 1]));
            if size >= margin && order[size - 1].rank() != order[size].rank() {
                let impurity = self.of(size, left) + self.of(n - size, ones - left);
                if impurity < *best - 1e-9 {
                    (*best, found) = (impurity, Some(size));
                }
            }
        }
        found
    }
}
