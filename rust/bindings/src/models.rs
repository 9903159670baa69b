//! The models of a panel: the gradient booster and the ridge solver, and the concordance of risks.

use antlearn_core::booster::{self, Data, Job, Model, Settings};
use antlearn_core::likelihood::Loss;
use antlearn_core::{Error, ridge, survival};
use numpy::{Element, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::boundary::{Result, columns, interruptible, level};

type Rows<'py> = PyReadonlyArray1<'py, isize>;
type Numbers<'py> = PyReadonlyArray1<'py, f64>;
type Table<'py> = PyReadonlyArray2<'py, f64>;

/// A negative position becomes too large, and the core refuses it.
fn positions(rows: &Rows) -> Vec<usize> {
    rows.as_array().iter().map(|&at| usize::try_from(at).unwrap_or(usize::MAX)).collect()
}

fn invalid(text: &str) -> Error {
    Error::Invalid(text.into())
}

fn flat<'a, T: Element>(values: &'a PyReadonlyArray1<T>) -> Result<&'a [T]> {
    Ok(values.as_slice().map_err(|_| invalid("a vector must be contiguous"))?)
}

fn loss_named(name: &str) -> Result<Loss> {
    match name {
        "squared" => Ok(Loss::Squared),
        "logistic" => Ok(Loss::Logistic),
        "softmax" => Ok(Loss::Softmax),
        "cox" => Ok(Loss::Cox),
        _ => Err(invalid("the loss is unknown").into()),
    }
}

/// The fields of a `Solution`. The features and the start are flat, column by column.
#[pyfunction]
pub fn solve_ridge<'py>(
    features: PyReadonlyArray1<'py, f32>,
    rows: (String, Table<'py>, Numbers<'py>),
    penalty: (Numbers<'py>, Table<'py>),
    start: Numbers<'py>,
    least_gain: f64,
) -> Result<[Bound<'py, PyArray1<f64>>; 2]> {
    let problem = ridge::Problem {
        features: flat(&features)?,
        loss: loss_named(&rows.0)?,
        targets: columns(&rows.1)?,
        weights: flat(&rows.2)?,
        penalties: flat(&penalty.0)?,
        discount: columns(&penalty.1)?,
        least_gain,
    };
    let (py, level, start) = (features.py(), level()?, flat(&start)?);
    let found = interruptible(py, |poll| ridge::solve(level, problem, start, poll))?;
    Ok([found.slopes, found.curvatures].map(|each| PyArray1::from_vec(py, each)))
}

/// For each job `(columns, train, valid, seed)`, the fields of a `Model`, as flat arrays.
#[pyfunction]
pub fn boost<'py>(
    table: (PyReadonlyArray2<'py, u8>, usize, PyReadonlyArray1<'py, i8>),
    rows: (String, Table<'py>, Table<'py>, Numbers<'py>),
    settings: (usize, f32, usize, usize, f32, f32),
    jobs: Vec<(Vec<usize>, Rows<'py>, Rows<'py>, u64)>,
    n_threads: usize,
) -> Result<Vec<Bound<'py, PyAny>>> {
    let ((bins, n_bins, directions), (loss, targets, start, weights)) = (table, rows);
    let (depth, rate, rounds, patience, row_share, penalty) = settings;
    let settings = Settings { depth, rate, rounds, patience, penalty, row_share };
    let is_usable = bins.is_fortran_contiguous() && bins.shape()[0] == weights.len();
    let (py, values) = (bins.py(), bins.as_slice().ok().filter(|_| is_usable));
    let data = Data {
        bins: values
            .ok_or(invalid("the bins must be in Fortran order, with a row for each weight"))?,
        n_bins,
        directions: flat(&directions)?,
        loss: loss_named(&loss)?,
        targets: columns(&targets)?,
        start: columns(&start)?,
        weights: flat(&weights)?,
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
    thresholds: Numbers<'py>,
    leaves: PyReadonlyArray1<'py, f32>,
    shape: (usize, usize),
) -> Result<Bound<'py, PyArray1<f64>>> {
    let position = |(&at, &threshold)| (usize::try_from(at).unwrap_or(usize::MAX), threshold);
    let splits: Vec<_> =
        flat(&split_columns)?.iter().zip(flat(&thresholds)?).map(position).collect();
    let leaves = flat(&leaves)?;
    let (py, table, level) = (x.py(), columns(&x)?, level()?);
    let sums = py.detach(|| booster::predict(level, table, &splits, leaves, shape))?;
    Ok(PyArray1::from_vec(py, sums))
}

/// The weighted share of comparable pairs of rows that the risks put in the right order.
#[pyfunction]
pub fn concordance(
    ranks: Numbers,
    risks: Numbers,
    event_weights: Numbers,
    weights: Numbers,
) -> Result<f64> {
    let (py, firsts, seconds) = (ranks.py(), flat(&event_weights)?, flat(&weights)?);
    let (ranks, risks) = (flat(&ranks)?, flat(&risks)?);
    Ok(py.detach(|| survival::concordance(ranks, risks, firsts, seconds))?)
}
