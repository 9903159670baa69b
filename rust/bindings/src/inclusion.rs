//! The colony whose trails are probabilities, and the odds that an evaluator gives its ants.

use antlearn_core::graph::{InclusionGraph, Owners};
use antlearn_core::sweep::{self, Prior, Products};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::boundary::{Failure, Result};

#[pyclass(module = "antlearn._native")]
pub struct InclusionColony(InclusionGraph);

#[pymethods]
impl InclusionColony {
    #[new]
    fn new(
        owners: Vec<[usize; 2]>,
        starts: Vec<Vec<usize>>,
        least_pace: f64,
        seed: u64,
    ) -> Result<Self> {
        Ok(Self(InclusionGraph::new(Owners::new(owners), starts, least_pace, seed)?))
    }

    /// `evaluator.visibility(subsets)` gives a flat array.
    fn run(&mut self, evaluator: Bound<PyAny>, max_iter: usize, tolerance: f64) -> Result<()> {
        let visibility = |subsets: &[&[usize]]| {
            evaluator.py().check_signals()?;
            let answer = evaluator.call_method1("visibility", (subsets.to_vec(),))?;
            let log_odds: PyReadonlyArray1<f64> = answer.extract()?;
            Ok::<_, Failure>(log_odds.as_array().to_vec())
        };
        self.0.run(visibility, max_iter, tolerance)
    }

    fn error(&self) -> f64 {
        self.0.error()
    }

    fn history<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_vec(py, self.0.history.concat())
    }

    fn samples(&self) -> Vec<(Vec<usize>, f64)> {
        self.0.samples.clone()
    }
}

#[pyclass(module = "antlearn._native")]
pub struct Posterior(sweep::Posterior);

#[pymethods]
impl Posterior {
    /// Each regression is its flat Gram matrix, and its products with the response.
    #[new]
    fn new(
        regressions: Vec<[PyReadonlyArray1<f64>; 2]>,
        owners: Vec<[usize; 2]>,
        of_items: Vec<f64>,
        of_further: Vec<f64>,
        of_twos: PyReadonlyArray1<f64>,
    ) -> Result<Self> {
        let products = |arrays: [PyReadonlyArray1<f64>; 2]| {
            let [gram, with_response] = arrays.map(|each| each.as_array().to_vec());
            Products { gram, with_response }
        };
        let (owners, of_twos) = (Owners::new(owners), of_twos.as_array().to_vec());
        let prior = Prior { owners, of_items, of_further, of_twos };
        Ok(Self(sweep::Posterior::new(regressions.into_iter().map(products).collect(), prior)?))
    }

    fn log_odds<'py>(
        &mut self,
        py: Python<'py>,
        subsets: Vec<Vec<usize>>,
    ) -> Result<Bound<'py, PyArray1<f64>>> {
        Ok(PyArray1::from_vec(py, self.0.log_odds(&subsets)?))
    }
}
