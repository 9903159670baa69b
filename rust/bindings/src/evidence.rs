//! The evidence of a Gaussian process.

use std::sync::{Mutex, PoisonError};

use antlearn_core::evidence::{Engine, Outcome, Part, Trial};
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::boundary::{Result, columns, interruptible, level};

#[pyclass(frozen, module = "antlearn._native")]
pub struct EvidenceRows(Vec<Part>);

#[pymethods]
impl EvidenceRows {
    /// Each part is `(rows, targets, weights)`.
    #[new]
    fn new(parts: Vec<(Vec<usize>, PyReadonlyArray2<f64>, Vec<f64>)>) -> Result<Self> {
        let part = |(rows, targets, weights)| Ok(Part::new(rows, columns(&targets)?, weights)?);
        Ok(Self(parts.into_iter().map(part).collect::<Result<_>>()?))
    }
}

#[pyclass(frozen, module = "antlearn._native")]
pub struct EvidenceEngine(Mutex<Engine>);

type RawTrial = (Vec<usize>, Vec<f64>, f64, Vec<usize>);

#[pymethods]
impl EvidenceEngine {
    #[new]
    fn new(n_threads: usize) -> Result<Self> {
        Ok(Self(Mutex::new(Engine::new(level()?, n_threads))))
    }

    /// For each `(columns, gammas, noise, probes)`: `(loss, predictions, gains)`, or the reason
    /// why it failed.
    fn evaluate<'py>(
        &self,
        x: PyReadonlyArray2<'py, f64>,
        rows: &EvidenceRows,
        trials: Vec<RawTrial>,
    ) -> Result<Vec<Bound<'py, PyAny>>> {
        let (py, table) = (x.py(), columns(&x)?);
        let trial = |(columns, gammas, noise, probes)| Trial { columns, gammas, noise, probes };
        let trials: Vec<_> = trials.into_iter().map(trial).collect();
        let outcomes = interruptible(py, |poll| {
            let mut engine = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            engine.evaluate(table, &rows.0, &trials, poll)
        })?;
        let convert = |outcome: antlearn_core::Result<Outcome>| match outcome {
            Ok(Outcome { loss, predictions, gains }) => {
                (loss, PyArray1::from_vec(py, predictions), PyArray1::from_vec(py, gains))
                    .into_bound_py_any(py)
            }
            Err(error) => error.to_string().into_bound_py_any(py),
        };
        Ok(outcomes.into_iter().map(convert).collect::<PyResult<_>>()?)
    }
}
