//! OneR, C4.5, PART, KStar and model trees. A fitted model crosses as a dict of arrays.

use antlearn_core::Error;
use antlearn_core::learners::part::Rules;
use antlearn_core::learners::{Examples, Settings, Tree, c45, kstar, model_tree, one_r};
use numpy::{
    Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::boundary::{Result, columns, interruptible, level};

type Table<'py> = PyReadonlyArray2<'py, f64>;
type Floats<'py> = PyReadonlyArray1<'py, f64>;
type Positions<'py> = PyReadonlyArray1<'py, i64>;
type Arrays<'py> = Bound<'py, PyDict>;
type Scores<'py> = Bound<'py, PyArray2<f64>>;

fn slice<'a, T: Element>(array: &'a PyReadonlyArray1<T>) -> Result<&'a [T]> {
    let unusable = |_| Error::Invalid("an array must be aligned and contiguous".into());
    Ok(array.as_slice().map_err(unusable)?)
}

fn positions(array: &Positions) -> Result<Vec<usize>> {
    let negative = |at| Error::Invalid(format!("the model is damaged: {at} is no position"));
    slice(array)?.iter().map(|&at| Ok(usize::try_from(at).map_err(|_| negative(at))?)).collect()
}

/// The values row after row, and the length of a row.
fn rows(table: &Table) -> Result<(Vec<f64>, usize)> {
    let values = table.as_slice().ok().filter(|_| table.is_c_contiguous());
    let values = values.ok_or(Error::Invalid("a model must be aligned and in C order".into()))?;
    Ok((values.to_vec(), table.shape()[1]))
}

#[allow(clippy::cast_possible_wrap)]
fn to_positions(py: Python<'_>, values: Vec<usize>) -> Bound<'_, PyArray1<i64>> {
    PyArray1::from_iter(py, values.into_iter().map(|at| at as i64))
}

fn to_rows(py: Python<'_>, values: Vec<f64>, width: usize) -> Result<Scores<'_>> {
    let shape = [values.len() / width, width];
    Ok(PyArray1::from_vec(py, values).reshape(shape)?)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct TreeArrays<'py> {
    columns: Positions<'py>,
    thresholds: Floats<'py>,
    starts: Positions<'py>,
    values: Table<'py>,
}

impl TreeArrays<'_> {
    fn read(&self) -> Result<Tree> {
        let (values, width) = rows(&self.values)?;
        let (columns, starts) = (positions(&self.columns)?, positions(&self.starts)?);
        Ok(Tree { columns, thresholds: slice(&self.thresholds)?.to_vec(), starts, values, width })
    }

    fn write(py: Python<'_>, tree: Tree) -> Result<Arrays<'_>> {
        let arrays = PyDict::new(py);
        arrays.set_item("columns", to_positions(py, tree.columns))?;
        arrays.set_item("thresholds", PyArray1::from_vec(py, tree.thresholds))?;
        arrays.set_item("starts", to_positions(py, tree.starts))?;
        arrays.set_item("values", to_rows(py, tree.values, tree.width)?)?;
        Ok(arrays)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct RuleArrays<'py> {
    starts: Positions<'py>,
    columns: Positions<'py>,
    thresholds: Floats<'py>,
    branches: Positions<'py>,
    shares: Floats<'py>,
    counts: Table<'py>,
}

impl RuleArrays<'_> {
    fn read(&self) -> Result<Rules> {
        let (counts, n_classes) = rows(&self.counts)?;
        Ok(Rules {
            starts: positions(&self.starts)?,
            columns: positions(&self.columns)?,
            thresholds: slice(&self.thresholds)?.to_vec(),
            branches: positions(&self.branches)?,
            shares: slice(&self.shares)?.to_vec(),
            counts,
            n_classes,
        })
    }

    fn write(py: Python<'_>, rules: Rules) -> Result<Arrays<'_>> {
        let arrays = PyDict::new(py);
        arrays.set_item("starts", to_positions(py, rules.starts))?;
        arrays.set_item("columns", to_positions(py, rules.columns))?;
        arrays.set_item("thresholds", PyArray1::from_vec(py, rules.thresholds))?;
        arrays.set_item("branches", to_positions(py, rules.branches))?;
        arrays.set_item("shares", PyArray1::from_vec(py, rules.shares))?;
        arrays.set_item("counts", to_rows(py, rules.counts, rules.n_classes)?)?;
        Ok(arrays)
    }
}

#[pyfunction]
pub fn fit_one_r(
    x: Table,
    arities: Vec<usize>,
    classes: Positions,
    min_bucket: usize,
) -> Result<(usize, Vec<f64>, Vec<usize>)> {
    let classes = positions(&classes)?;
    let data = Examples::new(columns(&x)?, &arities, &classes)?;
    let rule = interruptible(x.py(), |poll| one_r::fit(data, min_bucket, poll))?;
    Ok((rule.column, rule.cuts, rule.classes))
}

#[pyfunction]
pub fn fit_c45<'py>(
    x: Table<'py>,
    arities: Vec<usize>,
    classes: Positions,
    weights: Floats,
    settings: (usize, f64, f64),
    prune: bool,
) -> Result<Arrays<'py>> {
    let (classes, weights) = (positions(&classes)?, slice(&weights)?);
    let data = Examples::new(columns(&x)?, &arities, &classes)?;
    let settings = Settings::new(settings.0, settings.1, settings.2)?;
    let tree = interruptible(x.py(), |poll| c45::fit(data, weights, settings, prune, poll))?;
    TreeArrays::write(x.py(), tree)
}

#[pyfunction]
pub fn predict_c45<'py>(tree: TreeArrays, x: Table<'py>) -> Result<Scores<'py>> {
    let (tree, table) = (tree.read()?, columns(&x)?);
    to_rows(x.py(), interruptible(x.py(), |poll| c45::predict(&tree, table, poll))?, tree.width)
}

#[pyfunction]
pub fn fit_part<'py>(
    x: Table<'py>,
    arities: Vec<usize>,
    classes: Positions,
    weights: Floats,
    settings: (usize, f64, f64),
) -> Result<Arrays<'py>> {
    let (classes, weights) = (positions(&classes)?, slice(&weights)?);
    let data = Examples::new(columns(&x)?, &arities, &classes)?;
    let settings = Settings::new(settings.0, settings.1, settings.2)?;
    let rules = interruptible(x.py(), |poll| Rules::fit(data, weights, settings, poll))?;
    RuleArrays::write(x.py(), rules)
}

#[pyfunction]
pub fn predict_part<'py>(rules: RuleArrays, x: Table<'py>) -> Result<Scores<'py>> {
    let (rules, table) = (rules.read()?, columns(&x)?);
    to_rows(x.py(), interruptible(x.py(), |poll| rules.predict(table, poll))?, rules.n_classes)
}

#[pyfunction]
pub fn predict_kstar<'py>(
    train: Table,
    arities: Vec<usize>,
    classes: Positions,
    blend: f64,
    x: Table<'py>,
) -> Result<Scores<'py>> {
    let (classes, table, level) = (positions(&classes)?, columns(&x)?, level()?);
    let data = Examples::new(columns(&train)?, &arities, &classes)?;
    let scores = interruptible(x.py(), |poll| kstar::predict(data, table, blend, level, poll))?;
    to_rows(x.py(), scores, data.n_classes())
}

#[pyfunction]
pub fn fit_model_tree<'py>(
    x: Table<'py>,
    members: PyReadonlyArray1<bool>,
    min_split: usize,
    smoothing: f64,
) -> Result<Arrays<'py>> {
    let (table, members) = (columns(&x)?, slice(&members)?);
    let settings = model_tree::Settings { min_split, smoothing };
    let tree = interruptible(x.py(), |poll| model_tree::fit(table, members, settings, poll))?;
    TreeArrays::write(x.py(), tree)
}

#[pyfunction]
pub fn predict_model_tree<'py>(
    tree: TreeArrays,
    x: Table<'py>,
) -> Result<Bound<'py, PyArray1<f64>>> {
    let (tree, table) = (tree.read()?, columns(&x)?);
    let values = interruptible(x.py(), |poll| model_tree::predict(&tree, table, poll))?;
    Ok(PyArray1::from_vec(x.py(), values))
}
