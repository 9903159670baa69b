//! The gradient booster.

use antlearn_core::Error;
use antlearn_core::booster::{self, Data, Job, Loss, Model, Settings};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::boundary::{Result, columns, interruptible, level};

type Rows<'py> = PyReadonlyArray1<'py, isize>;
type Table<'py> = PyReadonlyArray2<'py, f64>;

/// A negative position becomes too large, and the core refuses it.
fn positions(rows: &Rows) -> Vec<usize> {
    rows.as_array().iter().map(|&at| usize::try_from(at).unwrap_or(usize::MAX)).collect()
}

fn invalid(text: &str) -> Error {
    Error::Invalid(text.into())
}

/// For each job `(columns, train, valid, seed)`, the fields of a `Model`, as flat arrays.
#[pyfunction]
pub fn boost<'py>(
    table: (PyReadonlyArray2<'py, u8>, usize),
    rows: (String, Table<'py>, Table<'py>, PyReadonlyArray1<'py, f64>),
    settings: (usize, f32, usize, usize, f32, f64),
    jobs: Vec<(Vec<usize>, Rows<'py>, Rows<'py>, u64)>,
    n_threads: usize,
) -> Result<Vec<Bound<'py, PyAny>>> {
    let ((bins, n_bins), (loss, targets, start, weights)) = (table, rows);
    let (depth, rate, rounds, patience, penalty, column_share) = settings;
    let settings = Settings { depth, rate, rounds, patience, penalty, column_share };
    let is_usable = bins.is_fortran_contiguous() && bins.shape()[0] == weights.len();
    let (py, values) = (bins.py(), bins.as_slice().ok().filter(|_| is_usable));
    let data = Data {
        bins: values
            .ok_or(invalid("the bins must be in Fortran order, with a row for each weight"))?,
        n_bins,
        loss: match loss.as_str() {
            "squared" => Loss::Squared,
            "logistic" => Loss::Logistic,
            "softmax" => Loss::Softmax,
            _ => return Err(invalid("the loss is unknown").into()),
        },
        targets: columns(&targets)?,
        start: columns(&start)?,
        weights: weights.as_slice().map_err(|_| invalid("the weights must be contiguous"))?,
    };
    let job = |(columns, train, valid, seed)| Job {
        columns,
        train: positions(&train),
        valid: positions(&valid),
        seed,
    };
    let (jobs, level): (Vec<_>, _) = (jobs.into_iter().map(job).collect(), level()?);
    let models =
        interruptible(py, |poll| booster::boost((level, n_threads), data, settings, &jobs, poll))?;
    let convert = |model: Model| {
        let splits = PyArray1::from_vec(py, model.splits.into_flattened());
        let [leaves, margins] = [model.leaves, model.margins].map(|v| PyArray1::from_vec(py, v));
        let [gains, potentials] =
            [model.gains, model.potentials].map(|v| PyArray1::from_vec(py, v));
        (splits, leaves, gains, potentials, margins, model.loss).into_bound_py_any(py)
    };
    Ok(models.into_iter().map(convert).collect::<PyResult<_>>()?)
}

/// The sum of some trees for each row, output by output. `shape` is their depth and their outputs.
#[pyfunction]
pub fn predict_trees<'py>(
    x: Table<'py>,
    split_columns: Rows<'py>,
    thresholds: PyReadonlyArray1<'py, f64>,
    leaves: PyReadonlyArray1<'py, f32>,
    shape: (usize, usize),
) -> Result<Bound<'py, PyArray1<f64>>> {
    let thresholds = thresholds.as_array();
    let splits: Vec<_> =
        positions(&split_columns).into_iter().zip(thresholds.iter().copied()).collect();
    let leaves = leaves.as_slice().map_err(|_| invalid("the leaves must be contiguous"))?;
    let (py, table) = (x.py(), columns(&x)?);
    Ok(PyArray1::from_vec(py, py.detach(|| booster::predict(table, &splits, leaves, shape))?))
}
