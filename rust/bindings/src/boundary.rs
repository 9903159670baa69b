//! What every binding needs: errors, tables, signals and the vector path.

use std::cell::Cell;

use antlearn_core::matrix::Columns;
use antlearn_core::parallel::Poll;
use antlearn_core::{Error, simd};
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(antlearn._errors, OptionError);

/// An error on its way to Python: one of the core's, or an exception that is passing through.
pub struct Failure(PyErr);

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::Invalid(text) => PyValueError::new_err(text),
            Error::Options(text) => OptionError::new_err(text),
            Error::NotAsked => PyRuntimeError::new_err(error.to_string()),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        })
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

/// Views a Fortran-ordered array.
pub fn columns<'a>(x: &'a PyReadonlyArray2<f64>) -> Result<Columns<'a>> {
    let values = x.as_slice().ok().filter(|_| x.is_fortran_contiguous());
    let values = values.ok_or(Error::Invalid("X must be aligned and in Fortran order".into()))?;
    Ok(Columns::new(values, x.shape()[0])?)
}

/// Runs native work detached from Python. Signal handlers still run, and what they raise stops it.
pub fn interruptible<T: Send>(
    py: Python,
    work: impl FnOnce(Poll) -> antlearn_core::Result<T> + Send,
) -> Result<T> {
    py.detach(|| {
        let raised = Cell::new(None);
        let poll = || {
            // The method by name would fix one lifetime, and `try_attach` needs them all.
            #[allow(clippy::redundant_closure_for_method_calls)]
            let check = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
            check.map_err(|error| raised.set(Some(error))).is_err()
        };
        let result = work(&poll);
        raised.take().map_or(result.map_err(Failure::from), |error| Err(error.into()))
    })
}

/// The names of the vector paths that this processor can run, fastest first.
#[pyfunction]
pub fn vector_paths() -> Vec<&'static str> {
    simd::levels().into_iter().map(|(name, _)| name).collect()
}

/// The fastest path, or the one that `ANTLEARN_SIMD` names.
pub fn level() -> Result<simd::Level> {
    let Ok(wanted) = std::env::var("ANTLEARN_SIMD") else { return Ok(simd::Level::new()) };
    let found = simd::levels().into_iter().find(|(name, _)| *name == wanted);
    let unknown = || format!("ANTLEARN_SIMD={wanted} is not one of {:?}", vector_paths());
    Ok(found.ok_or_else(|| Error::Invalid(unknown()))?.1)
}
