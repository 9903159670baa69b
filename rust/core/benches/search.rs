//! The cost of a colony's own steps, and of the SVM that scores its ants.

use std::time::Duration;

use antlearn_core::Generator;
use antlearn_core::archive::{Candidate, Evaluation};
use antlearn_core::colony::Colony;
use antlearn_core::graph::{
    Bounds, ClassifierGraph, ClassifierSettings, FeatureGraph, FeatureSettings, Rule, Table,
};
use antlearn_core::matrix::Columns;
use antlearn_core::simd::Level;
use antlearn_core::svm::{Engine, Multiclass, Plan, Split, Trial};
use criterion::{BatchSize, Criterion};
use rand::{RngExt, SeedableRng};

fn heuristic(n_items: usize) -> Vec<f64> {
    let mut generator = Generator::seed_from_u64(0);
    (0..n_items).map(|_| generator.random_range(0.5..1.0)).collect()
}

/// Scores from 0 to 1 that rise with every item, so that each step deposits.
fn evaluate(candidates: &[Candidate]) -> Vec<Evaluation> {
    let score = |candidate: &Candidate| {
        let merit: f64 = candidate.items.iter().map(|item| (1 + item % 7) as f64).sum();
        Evaluation::from(merit / (merit + 100.0))
    };
    candidates.iter().map(score).collect()
}

/// Times both halves of the step that follows `n_steps`: `ask` constructs, and `tell` records the
/// scores, evaporates and deposits.
fn step(criterion: &mut Criterion, name: &str, mut colony: Colony, n_steps: usize) {
    for _ in 0..n_steps {
        let evaluations = evaluate(&colony.ask());
        colony.tell(evaluations).unwrap();
    }
    criterion.bench_function(&format!("construct/{name}"), |bencher| {
        bencher.iter_batched_ref(|| colony.clone(), Colony::ask, BatchSize::NumIterations(16));
    });
    let evaluations = evaluate(&colony.ask());
    assert!(!evaluations.is_empty(), "{name} has no new ant to time");
    criterion.bench_function(&format!("update/{name}"), |bencher| {
        bencher.iter_batched_ref(
            || (colony.clone(), evaluations.clone()),
            |(colony, evaluations)| colony.tell(std::mem::take(evaluations)).unwrap(),
            BatchSize::NumIterations(16),
        );
    });
}

/// One iteration of 20 ants.
fn features(criterion: &mut Criterion) {
    for (name, rule) in [("classic", Rule::Classic), ("elite", Rule::Elite)] {
        for (size, n_items) in [(10, 60), (30, 1_000), (30, 100_000), (1_000, 100_000)] {
            let settings = FeatureSettings {
                bounds: Bounds::new(vec![1; n_items], Vec::new(), size, size).unwrap(),
                heuristic: heuristic(n_items),
                tables: vec![Table { n_levels: 11, ordered: true }; 2],
                rule,
                ..FeatureSettings::new(n_items)
            };
            let colony = Colony::new(FeatureGraph::new(settings).unwrap().into(), 0);
            step(criterion, &format!("{name}/{size} of {n_items}"), colony, 5);
        }
    }
}

/// One addition to one ant's stack.
fn classifiers(criterion: &mut Criterion) {
    for n_items in [10, 100, 1_000] {
        let settings = ClassifierSettings {
            heuristic: heuristic(n_items),
            n_meta: 10,
            max_items: n_items,
            n_ants: 30,
            evaporation: 0.1,
            reward: 10.0,
        };
        let colony = Colony::new(ClassifierGraph::new(settings).unwrap().into(), 0);
        step(criterion, &format!("classifiers/{n_items}"), colony, 3);
    }
}

/// Five folds of two overlapping classes, on one thread.
fn svm(criterion: &mut Criterion) {
    const N_ROWS: usize = 1_000;
    let classes: Vec<_> = (0..N_ROWS).map(|row| row % 2).collect();
    let split = |fold| {
        let (test, train): (Vec<_>, Vec<_>) = (0..N_ROWS).partition(|row| row % 5 == fold);
        Split { costs: vec![1.0; train.len()], train, test }
    };
    let splits: Vec<_> = (0..5).map(split).collect();
    let plan = Plan::new(&classes, &splits, Multiclass::OneVsOne).unwrap();

    // A tiny C makes every row a support vector in one pass, so the whole kernel is computed and
    // little is solved. A large C on few columns does the opposite.
    for (name, n_columns, c) in [("svm/kernel-bound", 500, 1e-3), ("svm/smo-bound", 8, 128.0)] {
        let mut generator = Generator::seed_from_u64(0);
        let cell =
            |at: usize| generator.random_range(-1.7..1.7) + classes[at % N_ROWS] as f64 / 2.0;
        let values: Vec<_> = (0..N_ROWS * n_columns).map(cell).collect();
        let x = Columns::new(&values, N_ROWS).unwrap();
        let trials = [Trial {
            columns: (0..n_columns).collect(),
            c,
            epsilon: 0.0,
            gamma: 1.0 / n_columns as f64,
            weigh: false,
            max_steps: 1_000_000,
        }];
        let mut engine = Engine::new(Level::new(), 1, 1 << 28);
        criterion.bench_function(name, |bencher| {
            bencher.iter(|| {
                engine.cross_validate(x, &plan, &trials, &|| false).unwrap().remove(0).unwrap()
            });
        });
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(30)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    features(&mut criterion);
    classifiers(&mut criterion);
    svm(&mut criterion);
    criterion.final_summary();
}
