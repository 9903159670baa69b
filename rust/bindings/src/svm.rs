//! The native SVM engine.

use std::sync::{Mutex, PoisonError};

use antlearn_core::svm::{self, Multiclass, Outcome, Split, Trial};
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::boundary::{Result, columns, interruptible, level};

type RawSplit = (Vec<usize>, Vec<f64>, Vec<usize>);

fn from_raw(splits: Vec<RawSplit>) -> Vec<Split> {
    splits.into_iter().map(|(train, costs, test)| Split { train, costs, test }).collect()
}

#[pyclass(frozen, module = "antlearn._native")]
pub struct Plan(svm::Plan);

#[pymethods]
impl Plan {
    #[new]
    fn new(classes: Vec<usize>, splits: Vec<RawSplit>, one_vs_rest: bool) -> Result<Self> {
        let multiclass = if one_vs_rest { Multiclass::OneVsRest } else { Multiclass::OneVsOne };
        Ok(Self(svm::Plan::new(&classes, &from_raw(splits), multiclass)?))
    }

    #[staticmethod]
    fn regression(targets: Vec<f64>, splits: Vec<RawSplit>) -> Result<Self> {
        Ok(Self(svm::Plan::regression(&targets, &from_raw(splits))?))
    }
}

#[pyclass(frozen, module = "antlearn._native")]
pub struct Engine(Mutex<svm::Engine>);

#[pymethods]
impl Engine {
    #[new]
    fn new(n_threads: usize, cache_bytes: usize) -> Result<Self> {
        Ok(Self(Mutex::new(svm::Engine::new(level()?, n_threads, cache_bytes))))
    }

    /// For each `(columns, C, gamma, epsilon)`: `(predictions, margins, decisions, weights)`, or the reason
    /// why it failed.
    fn cross_validate<'py>(
        &self,
        x: PyReadonlyArray2<'py, f64>,
        plan: &Plan,
        trials: Vec<(Vec<usize>, f64, f64, f64)>,
        weigh: bool,
        max_steps: usize,
    ) -> Result<Vec<Bound<'py, PyAny>>> {
        let (py, table) = (x.py(), columns(&x)?);
        let trial =
            |(columns, c, gamma, epsilon)| Trial { columns, c, gamma, epsilon, weigh, max_steps };
        let trials: Vec<_> = trials.into_iter().map(trial).collect();
        let outcomes = interruptible(py, |poll| {
            let mut engine = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            engine.cross_validate(table, &plan.0, &trials, poll)
        })?;
        let convert = |outcome: antlearn_core::Result<Outcome>| match outcome {
            Ok(Outcome { predictions, margins, decisions, weights }) => (
                PyArray1::from_iter(py, predictions.into_iter().map(usize::cast_signed)),
                PyArray1::from_vec(py, margins),
                PyArray1::from_vec(py, decisions),
                PyArray1::from_vec(py, weights),
            )
                .into_bound_py_any(py),
            Err(error) => error.to_string().into_bound_py_any(py),
        };
        Ok(outcomes.into_iter().map(convert).collect::<PyResult<_>>()?)
    }
}
