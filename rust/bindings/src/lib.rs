//! `antlearn._native`: the private Python face of `antlearn-core`.

// PyO3 hands over extracted arguments by value.
#![allow(clippy::needless_pass_by_value)]

mod boundary;
mod colony;
mod evidence;
mod inclusion;
mod learners;
mod models;
mod relief;
mod svm;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::boundary::vector_paths;
    #[pymodule_export]
    use crate::colony::{Bounds, Colony, run_colonies};
    #[pymodule_export]
    use crate::evidence::{EvidenceEngine, EvidenceRows};
    #[pymodule_export]
    use crate::inclusion::{InclusionColony, Posterior};
    #[pymodule_export]
    use crate::learners::{
        fit_c45, fit_model_tree, fit_one_r, fit_part, predict_c45, predict_kstar,
        predict_model_tree, predict_part,
    };
    #[pymodule_export]
    use crate::models::{boost, concordance, predict_trees, solve_ridge};
    #[pymodule_export]
    use crate::relief::relief;
    #[pymodule_export]
    use crate::svm::{Engine, Plan};
}
