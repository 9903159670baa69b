//! Training rows, and their order along each column.

use crate::Result;
use crate::error::ensure;
use crate::matrix::Columns;
use crate::parallel::Interrupt;

/// A validated table and its classes. NaN is a missing value, and a category is coded as its
/// position.
#[derive(Debug, Clone, Copy)]
pub struct Examples<'a> {
    pub(super) x: Columns<'a>,
    pub(super) arities: &'a [usize],
    pub(super) classes: &'a [usize],
    pub(super) n_classes: usize,
}

impl<'a> Examples<'a> {
    /// `arities` holds the number of categories of each column, or 0 for a numeric one.
    /// `classes` counts from 0.
    ///
    /// # Errors
    /// If the parts do not fit each other, or a value is infinite or no category of its column.
    pub fn new(x: Columns<'a>, arities: &'a [usize], classes: &'a [usize]) -> Result<Self> {
        let (n, width) = (x.n_rows(), x.n_columns());
        ensure!(width > 0, "X has no columns");
        ensure!(
            n < MISSING_RANK as usize,
            "X has {n} rows, and must have fewer than {MISSING_RANK}"
        );
        ensure!(arities.len() == width, "got {} arities for {width} columns", arities.len());
        ensure!(classes.len() == n, "got {} classes for {n} rows", classes.len());
        let last = classes.iter().copied().max().unwrap_or(0);
        ensure!(last < n, "class {last} is out of range for {n} rows");
        for (at, &arity) in arities.iter().enumerate() {
            ensure!(arity < MISSING_RANK as usize, "column {at} has too many categories: {arity}");
            let fits = |&value: &f64| match arity {
                0 => !value.is_infinite(),
                _ => value.is_nan() || category(value, arity).is_some(),
            };
            ensure!(x.column(at).iter().all(fits), "column {at} holds a value out of its range");
        }
        Ok(Self { x, arities, classes, n_classes: last + 1 })
    }

    /// The number of classes.
    pub fn n_classes(&self) -> usize {
        self.n_classes
    }
}

/// The position that a value stands for, if it is one of `arity` categories.
#[allow(clippy::cast_sign_loss)]
pub(super) fn category(value: f64, arity: usize) -> Option<usize> {
    let at = value as usize;
    (at < arity && at as f64 == value).then_some(at)
}

/// The rank of a missing value.
const MISSING_RANK: u32 = u32::MAX;

/// A column as ranks among its distinct values, which sort faster than the values.
pub(super) struct Ranked {
    /// The distinct known values, ascending.
    pub values: Vec<f64>,
    ranks: Vec<u32>,
}

impl Ranked {
    pub fn new(column: &[f64]) -> Self {
        let mut known: Vec<_> = column
            .iter()
            .copied()
            .zip(0..MISSING_RANK)
            .filter(|(value, _)| !value.is_nan())
            .collect();
        known.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (mut values, mut ranks) = (Vec::new(), vec![MISSING_RANK; column.len()]);
        for (value, row) in known {
            if values.last() != Some(&value) {
                values.push(value);
            }
            ranks[row as usize] = values.len() as u32 - 1;
        }
        Self { values, ranks }
    }

    /// Every column of a table.
    pub fn all(x: Columns, stop: &Interrupt) -> Result<Vec<Self>> {
        (0..x.n_columns()).map(|at| stop.check().map(|()| Self::new(x.column(at)))).collect()
    }

    /// Lists those of `rows` whose value is known, by ascending value.
    pub fn sort(&self, rows: impl Iterator<Item = usize>, order: &mut Vec<Key>) {
        order.clear();
        let known =
            rows.map(|row| self.ranks[row]).enumerate().filter(|&(_, rank)| rank != MISSING_RANK);
        order.extend(known.map(|(place, rank)| Key(u64::from(rank) << 32 | place as u64)));
        order.sort_unstable();
    }

    pub fn value(&self, key: Key) -> f64 {
        self.values[key.rank()]
    }
}

/// A sort key: a row's rank in the high 32 bits, and its place in the unsorted list in the low.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(u64);

impl Key {
    pub fn rank(self) -> usize {
        (self.0 >> 32) as usize
    }

    pub fn place(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The midpoint of two values, kept below the upper one even if they are neighbouring floats.
pub(super) fn between(low: f64, high: f64) -> f64 {
    Some(low.midpoint(high)).filter(|&middle| middle < high).unwrap_or(low)
}
