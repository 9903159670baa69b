//! A borrowed table of numbers.

use crate::Result;
use crate::error::ensure;

/// A matrix stored column by column.
#[derive(Debug, Clone, Copy)]
pub struct Columns<'a> {
    values: &'a [f64],
    n_rows: usize,
}

impl<'a> Columns<'a> {
    /// Views `values` as columns of `n_rows` each.
    ///
    /// # Errors
    /// If there are no rows, or the last column is not whole.
    pub fn new(values: &'a [f64], n_rows: usize) -> Result<Self> {
        ensure!(n_rows > 0, "X has no rows");
        ensure!(
            values.len().is_multiple_of(n_rows),
            "{} values do not make columns of {n_rows} rows",
            values.len()
        );
        Ok(Self { values, n_rows })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.values.len() / self.n_rows
    }

    pub(crate) fn column(&self, at: usize) -> &'a [f64] {
        &self.values[at * self.n_rows..][..self.n_rows]
    }
}
