//! ReliefF.

use antlearn_core::relief::Relief;
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::boundary::{Result, columns, interruptible, level};

#[pyfunction]
pub fn relief(
    x: PyReadonlyArray2<'_, f64>,
    scales: Vec<f64>,
    rows: Vec<usize>,
    classes: Vec<usize>,
    n_neighbors: usize,
    n_anchors: usize,
    n_threads: usize,
) -> Result<Bound<'_, PyArray1<f64>>> {
    let relief = Relief {
        x: columns(&x)?,
        scales: &scales,
        rows: &rows,
        classes: &classes,
        n_neighbors,
        n_anchors,
    };
    let level = level()?;
    let weights = interruptible(x.py(), |poll| relief.weights(level, n_threads, poll))?;
    Ok(PyArray1::from_vec(x.py(), weights))
}
