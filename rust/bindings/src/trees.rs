//! The importances of extra trees.

use antlearn_core::trees::{Forest, Row};
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::boundary::{self, Result, interruptible};

/// Each row is `(index, class, value, weight)`, and `shape` is `(trees, n_tries, min_split)`.
#[pyfunction]
pub fn tree_importances(
    x: PyReadonlyArray2<'_, f64>,
    rows: Vec<(usize, usize, f64, f64)>,
    columns: Vec<usize>,
    shape: (usize, usize, usize),
    seed: u64,
    n_threads: usize,
) -> Result<Bound<'_, PyArray1<f64>>> {
    let row = |(index, class, value, weight)| Row { index, class, value, weight };
    let rows: Vec<_> = rows.into_iter().map(row).collect();
    let (trees, n_tries, min_split) = shape;
    let forest = Forest {
        x: boundary::columns(&x)?,
        rows: &rows,
        columns: &columns,
        n_trees: trees,
        n_tries,
        min_split,
        seed,
    };
    let importances = interruptible(x.py(), |poll| forest.importances(n_threads, poll))?;
    Ok(PyArray1::from_vec(x.py(), importances))
}
