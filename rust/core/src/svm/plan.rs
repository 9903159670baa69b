//! The layout of a cross-validation, which does not depend on the candidate.
//!
//! Rows are sorted by class and then by the fold that holds them out. The rows of one machine
//! then fill whole blocks of the kernel, and the solver visits those blocks alone.

use crate::Result;
use crate::error::ensure;
use crate::simd::LANES;

/// How binary machines decide among several classes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Multiclass {
    /// A machine for each pair of classes, and a vote.
    OneVsOne,
    /// A machine for each class, and the largest decision value.
    OneVsRest,
}

/// One fold, as rows of the table.
#[derive(Debug, Clone)]
pub struct Split {
    /// The rows to fit on. A row that is listed twice counts twice.
    pub train: Vec<usize>,
    /// The factor on C for each of `train`, above zero.
    pub costs: Vec<f64>,
    /// The rows to predict.
    pub test: Vec<usize>,
}

/// One binary problem.
pub(super) struct Machine {
    /// The class on the positive side, as a position in [`Fold::classes`].
    pub positive: usize,
    /// The class on the negative side, or `None` for all the others.
    pub negative: Option<usize>,
    /// The blocks that hold its training rows.
    pub blocks: Vec<u32>,
}

pub(super) struct Fold {
    /// The classes that it trains on, ascending.
    pub classes: Vec<usize>,
    pub machines: Vec<Machine>,
    /// The factor on C of each sorted row. Zero for a row that it does not train on.
    pub costs: Vec<f64>,
    pub test_blocks: Vec<u32>,
    /// For each test row, its lane among `test_blocks`.
    pub test: Vec<usize>,
}

/// The folds and machines of a cross-validation.
pub struct Plan {
    pub(super) n_rows: usize,
    /// The rows that some fold uses, sorted.
    pub(super) order: Vec<usize>,
    /// The class of each sorted row.
    pub(super) classes: Vec<usize>,
    /// In regression, the target of each sorted row.
    pub(super) targets: Option<Vec<f64>>,
    pub(super) folds: Vec<Fold>,
}

impl Plan {
    /// Lays out `splits` of rows whose classes are `classes`.
    ///
    /// # Errors
    /// If a row is out of range, a cost is not positive, or a fold trains on one class.
    pub fn new(classes: &[usize], splits: &[Split], multiclass: Multiclass) -> Result<Self> {
        let n_rows = classes.len();
        ensure!(!splits.is_empty(), "cv gave no splits");
        // For each used row, the first fold that holds it out.
        let mut held_out = vec![None; n_rows];
        for (fold, split) in splits.iter().enumerate() {
            split.check(n_rows)?;
            for &row in &split.train {
                held_out[row].get_or_insert(usize::MAX);
            }
            for &row in &split.test {
                held_out[row] = Some(held_out[row].map_or(fold, |first: usize| first.min(fold)));
            }
        }
        let mut order: Vec<_> = (0..n_rows).filter(|&row| held_out[row].is_some()).collect();
        order.sort_by_key(|&row| (classes[row], held_out[row]));
        let mut position = vec![0; n_rows];
        for (at, &row) in order.iter().enumerate() {
            position[row] = at;
        }
        let classes: Vec<_> = order.iter().map(|&row| classes[row]).collect();
        let folds = splits.iter().map(|split| Fold::new(split, &position, &classes, multiclass));
        Ok(Self { n_rows, folds: folds.collect::<Result<_>>()?, order, classes, targets: None })
    }

    /// Lays out a regression on `targets`, which should have a spread of about 1.
    ///
    /// As in LIBSVM, it becomes a binary problem with two copies of each row. The copy in class 0
    /// can pull the prediction up, and the copy in class 1 down.
    ///
    /// # Errors
    /// If a row is out of range, a cost is not positive, or a fold has no training rows.
    pub fn regression(targets: &[f64], splits: &[Split]) -> Result<Self> {
        let n = targets.len();
        splits.iter().try_for_each(|split| split.check(n))?;
        let doubled = |Split { train, costs, test }: &Split| Split {
            train: train.iter().copied().chain(train.iter().map(|row| row + n)).collect(),
            costs: costs.repeat(2),
            test: test.clone(),
        };
        let classes: Vec<_> = (0..2 * n).map(|row| row / n).collect();
        let splits: Vec<_> = splits.iter().map(doubled).collect();
        let plan = Self::new(&classes, &splits, Multiclass::OneVsOne)?;
        let order: Vec<_> = plan.order.iter().map(|row| row % n).collect();
        let targets = Some(order.iter().map(|&row| targets[row]).collect());
        Ok(Self { n_rows: n, order, targets, ..plan })
    }

    /// What the machine should give for a sorted row on the side of `sign`, which is 1 or -1.
    pub(super) fn goal(&self, at: usize, sign: f64, epsilon: f64) -> f64 {
        let target = self.targets.as_ref().and_then(|targets| targets.get(at));
        target.map_or(sign, |target| target - sign * epsilon)
    }
}

impl Split {
    fn check(&self, n_rows: usize) -> Result<()> {
        for &row in self.train.iter().chain(&self.test) {
            ensure!(row < n_rows, "cv names row {row}, and there are {n_rows} rows");
        }
        ensure!(
            self.costs.len() == self.train.len()
                && self.costs.iter().all(|cost| cost.is_finite() && *cost > 0.0),
            "each training row needs a finite weight above zero"
        );
        Ok(())
    }
}

impl Fold {
    fn new(
        split: &Split,
        position: &[usize],
        row_classes: &[usize],
        multiclass: Multiclass,
    ) -> Result<Self> {
        let mut costs = vec![0.0; row_classes.len()];
        for (&row, cost) in split.train.iter().zip(&split.costs) {
            costs[position[row]] += cost;
        }
        let train: Vec<_> = (0..costs.len()).filter(|&at| costs[at] > 0.0).collect();
        let members: Vec<_> = train.chunk_by(|&a, &b| row_classes[a] == row_classes[b]).collect();
        let n_classes = members.len();
        ensure!(n_classes >= 2, "a fold of cv trains on {n_classes} class, and needs at least 2");

        let machines = if multiclass == Multiclass::OneVsRest && n_classes > 2 {
            let blocks = blocks_of(train.iter().copied());
            let machine = |positive| Machine { positive, negative: None, blocks: blocks.clone() };
            (0..n_classes).map(machine).collect()
        } else {
            let pairs = (0..n_classes).flat_map(|a| (a + 1..n_classes).map(move |b| (a, b)));
            let machine = |(a, b): (usize, usize)| Machine {
                positive: a,
                negative: Some(b),
                blocks: blocks_of(members[a].iter().chain(members[b]).copied()),
            };
            pairs.map(machine).collect()
        };

        let test_blocks = blocks_of(split.test.iter().map(|&row| position[row]));
        let locate = |&row: &usize| {
            let at = position[row];
            let block = test_blocks.partition_point(|&block| (block as usize) < at / LANES);
            block * LANES + at % LANES
        };
        let test = split.test.iter().map(locate).collect();
        let classes = members.iter().map(|rows| row_classes[rows[0]]).collect();
        Ok(Self { classes, machines, costs, test_blocks, test })
    }

    /// The factor on C of a sorted row in `machine`, negated on the negative side.
    pub fn signed_cost(&self, machine: &Machine, row_classes: &[usize], at: usize) -> f64 {
        match row_classes.get(at) {
            Some(&class) if class == self.classes[machine.positive] => self.costs[at],
            Some(&class) if machine.negative.is_none_or(|n| class == self.classes[n]) => {
                -self.costs[at]
            }
            _ => 0.0,
        }
    }
}

fn blocks_of(rows: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut blocks: Vec<_> = rows.map(|at| (at / LANES) as u32).collect();
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}
