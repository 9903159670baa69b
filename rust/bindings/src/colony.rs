//! The colony. Candidates cross as `(items, levels)`, and evaluations as `(score, weights)`.

use std::sync::Mutex;

use antlearn_core::archive::{Candidate, Evaluation};
use antlearn_core::colony::{self as core, Driver, StopReason, StopRules, lock};
use antlearn_core::graph::{
    self, ClassifierGraph, ClassifierSettings, FeatureGraph, FeatureSettings, Rule, SubsetGraph,
    Table,
};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::boundary::{Failure, Result};

type RawCandidate = (Vec<usize>, Vec<usize>);
type RawEvaluation = (f64, Option<Vec<f64>>);

fn raw(candidate: &Candidate) -> RawCandidate {
    (candidate.items.clone(), candidate.levels.clone())
}

fn from_raw(raw: Vec<RawCandidate>) -> Vec<Candidate> {
    raw.into_iter().map(|(items, levels)| Candidate { items, levels }).collect()
}

fn tables(raw: Vec<(usize, bool)>) -> Vec<Table> {
    raw.into_iter().map(|(n_levels, ordered)| Table { n_levels, ordered }).collect()
}

fn evaluations(raw: Vec<RawEvaluation>) -> Vec<Evaluation> {
    raw.into_iter().map(|(score, weights)| Evaluation::new(score, weights)).collect()
}

#[pyclass(frozen, module = "antlearn._native")]
pub struct Bounds(graph::Bounds);

#[pymethods]
impl Bounds {
    #[new]
    fn new(widths: Vec<usize>, keep: Vec<usize>, low: usize, high: usize) -> Result<Self> {
        Ok(Self(graph::Bounds::new(widths, keep, low, high)?))
    }

    fn with_budget(&self, costs: Vec<f64>, max_cost: f64) -> Result<Self> {
        Ok(Self(self.0.clone().with_budget(costs, max_cost)?))
    }

    fn ladder(&self) -> Vec<usize> {
        self.0.ladder()
    }

    fn tops(&self, ranking: Vec<usize>, sizes: Vec<usize>) -> Vec<Vec<usize>> {
        sizes.into_iter().map(|size| self.0.top(&ranking, size)).collect()
    }
}

#[pyclass(frozen, module = "antlearn._native")]
pub struct Colony(Mutex<core::Colony>);

impl From<core::Colony> for Colony {
    fn from(colony: core::Colony) -> Self {
        Self(Mutex::new(colony))
    }
}

#[pymethods]
impl Colony {
    #[new]
    fn new(state: &str) -> Result<Self> {
        Ok(core::Colony::from_json(state)?.into())
    }

    fn __getnewargs__(&self) -> Result<(String,)> {
        Ok((lock(&self.0).to_json()?,))
    }

    #[staticmethod]
    #[allow(clippy::too_many_arguments)]
    fn features(
        bounds: &Bounds,
        heuristic: Vec<f64>,
        tables: Vec<(usize, bool)>,
        start: Vec<RawCandidate>,
        n_ants: usize,
        alpha: f64,
        beta: f64,
        evaporation: f64,
        classic: bool,
        seed: u64,
    ) -> Result<Self> {
        let graph = FeatureGraph::new(FeatureSettings {
            bounds: bounds.0.clone(),
            heuristic,
            tables: self::tables(tables),
            start: from_raw(start),
            n_ants,
            alpha,
            beta,
            evaporation,
            rule: if classic { Rule::Classic } else { Rule::Elite },
        })?;
        Ok(core::Colony::new(graph.into(), seed).into())
    }

    #[staticmethod]
    fn subsets(
        bounds: &Bounds,
        sizes: Vec<usize>,
        heuristic: Vec<f64>,
        tables: Vec<(usize, bool)>,
        n_ants: usize,
        evaporation: f64,
        seed: u64,
    ) -> Result<Self> {
        let settings = FeatureSettings {
            bounds: bounds.0.clone(),
            heuristic,
            tables: self::tables(tables),
            n_ants,
            evaporation,
            ..FeatureSettings::new(0)
        };
        Ok(core::Colony::new(SubsetGraph::new(settings, sizes)?.into(), seed).into())
    }

    #[staticmethod]
    fn classifiers(
        heuristic: Vec<f64>,
        n_meta: usize,
        max_items: usize,
        n_ants: usize,
        evaporation: f64,
        reward: f64,
        seed: u64,
    ) -> Result<Self> {
        let settings =
            ClassifierSettings { heuristic, n_meta, max_items, n_ants, evaporation, reward };
        Ok(core::Colony::new(ClassifierGraph::new(settings)?.into(), seed).into())
    }

    fn ask(&self) -> Vec<RawCandidate> {
        let batch = lock(&self.0).ask();
        batch.into_iter().map(|candidate| (candidate.items, candidate.levels)).collect()
    }

    fn tell(&self, results: Vec<RawEvaluation>) -> Result<()> {
        Ok(lock(&self.0).tell(evaluations(results))?)
    }

    fn propose(&self, candidates: Vec<RawCandidate>) -> Result<()> {
        Ok(lock(&self.0).subsets()?.0.propose(from_raw(candidates))?)
    }

    fn partial_subsets(&self) -> Result<Vec<RawCandidate>> {
        let mut colony = lock(&self.0);
        let (graph, generator) = colony.subsets()?;
        Ok(graph.partial_subsets(generator).iter().map(raw).collect())
    }

    fn set_visibility(&self, partial: Vec<usize>, suited: Vec<usize>) -> Result<()> {
        Ok(lock(&self.0).subsets()?.0.set_visibility(partial, suited)?)
    }

    fn best_of_each_size(&self) -> Result<Vec<Option<RawCandidate>>> {
        let mut colony = lock(&self.0);
        Ok(colony.subsets()?.0.best_of_each_size().into_iter().map(|best| best.map(raw)).collect())
    }

    fn best(&self) -> Option<(RawCandidate, f64)> {
        lock(&self.0).archive().best().map(|(candidate, score)| (raw(candidate), score))
    }

    fn iteration(&self) -> usize {
        lock(&self.0).iteration()
    }

    fn n_evaluations(&self) -> usize {
        lock(&self.0).archive().n_evaluations()
    }

    fn trails<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        let trails = lock(&self.0).graph().trails().to_vec();
        PyArray1::from_vec(py, trails)
    }

    fn level_trails(&self) -> Vec<Vec<f64>> {
        lock(&self.0).graph().level_trails()
    }

    fn probabilities(&self, chosen: Vec<usize>) -> Result<Vec<f64>> {
        Ok(lock(&self.0).graph().probabilities(&chosen)?)
    }
}

/// A Python object with the three methods of [`Driver`].
struct PythonDriver<'py>(Bound<'py, PyAny>);

impl Driver for PythonDriver<'_> {
    type Error = Failure;

    fn prepare(&mut self, colony: usize) -> Result<()> {
        self.0.call_method1("prepare", (colony,))?;
        Ok(())
    }

    fn evaluate(&mut self, colony: usize, batch: &[Candidate]) -> Result<Vec<Evaluation>> {
        self.0.py().check_signals()?;
        if batch.is_empty() {
            return Ok(Vec::new());
        }
        // Python reads the batch from the colony, with the parameters' values for their levels.
        Ok(evaluations(self.0.call_method1("evaluate", (colony,))?.extract()?))
    }

    fn should_stop(&mut self) -> Result<bool> {
        Ok(self.0.call_method0("should_stop")?.is_truthy()?)
    }
}

#[pyfunction]
pub fn run_colonies(
    colonies: Vec<Py<Colony>>,
    driver: Bound<PyAny>,
    max_iter: usize,
    patience: Option<usize>,
) -> Result<&'static str> {
    let colonies: Vec<_> = colonies.iter().map(|colony| &colony.get().0).collect();
    Ok(match core::run(&colonies, StopRules { max_iter, patience }, &mut PythonDriver(driver))? {
        StopReason::MaxIter => "max_iter",
        StopReason::Stagnation => "stagnation",
        StopReason::Requested => "requested",
    })
}
