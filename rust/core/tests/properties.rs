//! Properties of a search that hold for any settings.

use antlearn_core::archive::{Candidate, Evaluation};
use antlearn_core::colony::Colony;
use antlearn_core::graph::{
    Bounds, ClassifierGraph, ClassifierSettings, FeatureGraph, FeatureSettings, Rule, SubsetGraph,
    Table,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The arguments of [`Bounds::new`] and [`Bounds::with_budget`], which may allow no subset.
#[derive(Debug, Clone)]
struct Limits {
    widths: Vec<usize>,
    keep: Vec<usize>,
    min: usize,
    max: usize,
    /// Whole costs, so that their sums are exact.
    budget: Option<(Vec<u8>, u8)>,
}

impl Limits {
    fn bounds(&self) -> antlearn_core::Result<Bounds> {
        let bounds = Bounds::new(self.widths.clone(), self.keep.clone(), self.min, self.max)?;
        let Some((costs, limit)) = &self.budget else { return Ok(bounds) };
        bounds.with_budget(costs.iter().copied().map(f64::from).collect(), f64::from(*limit))
    }

    fn allow(&self, items: &[usize]) -> bool {
        let size = items.iter().map(|&item| self.widths[item]).sum();
        items.is_sorted_by(|a, b| a < b)
            && self.keep.iter().all(|item| items.contains(item))
            && (self.min..=self.max).contains(&size)
            && self.budget.as_ref().is_none_or(|(costs, limit)| {
                items.iter().map(|&item| costs[item]).sum::<u8>() <= *limit
            })
    }
}

/// Narrow ranges of sizes and wide items, so that groups often block each other.
fn limits() -> impl Strategy<Value = Limits> {
    prop::collection::vec(1..=5_usize, 1..=10).prop_flat_map(|widths| {
        let total: usize = widths.iter().sum();
        let keep = prop::collection::vec(0..widths.len(), 0..3);
        let slack = prop_oneof![0..2_usize, 0..total];
        let budget = prop::option::of((prop::collection::vec(0..10_u8, widths.len()), 0..40_u8));
        (Just(widths), keep, 1..=total, slack, budget).prop_map(
            |(widths, keep, min, slack, budget)| Limits {
                widths,
                keep,
                min,
                max: min + slack,
                budget,
            },
        )
    })
}

prop_compose! {
    fn feature_colony()(
        limits in limits().prop_filter("no subset is allowed", |limits| limits.bounds().is_ok()),
        heuristic in prop::collection::vec(prop_oneof![Just(0.0), 0.0..10.0], 10),
        rule in prop_oneof![Just(Rule::Classic), Just(Rule::Elite)],
        by_size in any::<bool>(),
        (alpha, beta, evaporation) in (0.0..4.0, 0.0..4.0, 0.0..=1.0),
        seed in any::<u64>(),
    ) -> (Limits, Colony) {
        let settings = FeatureSettings {
            bounds: limits.bounds().unwrap(),
            heuristic: heuristic[..limits.widths.len()].to_vec(),
            tables: vec![Table { n_levels: 4, ordered: true }, Table { n_levels: 3, ordered: false }],
            start: Vec::new(),
            n_ants: 6,
            alpha,
            beta,
            evaporation,
            rule,
        };
        let graph = if by_size {
            let sizes = settings.bounds.ladder();
            SubsetGraph::new(settings, sizes).unwrap().into()
        } else {
            FeatureGraph::new(settings).unwrap().into()
        };
        (limits, Colony::new(graph, seed))
    }
}

prop_compose! {
    fn classifier_colony()(
        heuristic in prop::collection::vec(prop_oneof![Just(0.0), 0.0..1.0], 1..10),
        (max_items, n_ants) in (1..12_usize, 1..5_usize),
        (evaporation, reward) in (0.0..=1.0, 0.0..20.0),
        seed in any::<u64>(),
    ) -> (Limits, Colony) {
        let widths = vec![1; heuristic.len()];
        let limits = Limits { widths, keep: Vec::new(), min: 1, max: max_items, budget: None };
        let settings =
            ClassifierSettings { heuristic, n_meta: 4, max_items, n_ants, evaporation, reward };
        (limits, Colony::new(ClassifierGraph::new(settings).unwrap().into(), seed))
    }
}

fn any_colony() -> impl Strategy<Value = (Limits, Colony)> {
    prop_oneof![3 => feature_colony(), 1 => classifier_colony()]
}

/// Rugged scores of both signs, with weights and some failures.
fn evaluate(candidate: &Candidate) -> Evaluation {
    let key = candidate.items.iter().chain(&candidate.levels).fold(1, |key, n| key * 7 + n);
    let score = if key % 11 == 0 { f64::NAN } else { (key as f64).sin() };
    Evaluation::new(score, Some(candidate.items.iter().map(|&item| item as f64 / 3.0).collect()))
}

fn step(colony: &mut Colony) -> Vec<Candidate> {
    let n_items = colony.graph().trails().len();
    if let Ok((graph, generator)) = colony.subsets() {
        // Only the odd items are visible, so that ants must sometimes do without what they need.
        for partial in graph.partial_subsets(generator) {
            graph.set_visibility(partial.items, (1..n_items).step_by(2).collect()).unwrap();
        }
    }
    let asked = colony.ask();
    colony.tell(asked.iter().map(evaluate).collect()).unwrap();
    asked
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn bounds_are_refused_exactly_when_they_allow_no_subset(limits in limits()) {
        let n_items = limits.widths.len();
        let subset = |mask: u32| (0..n_items).filter(|at| mask >> at & 1 == 1).collect::<Vec<_>>();
        let possible = (0..1 << n_items).any(|mask| limits.allow(&subset(mask)));
        prop_assert_eq!(limits.bounds().is_ok(), possible);
    }

    #[test]
    fn every_candidate_obeys_the_bounds((limits, mut colony) in any_colony()) {
        for _ in 0..20 {
            for Candidate { items, levels } in step(&mut colony) {
                prop_assert!(limits.allow(&items), "{items:?}");
                prop_assert!(levels.iter().zip([4, 3]).all(|(&level, count)| level < count));
            }
        }
        prop_assert!(colony.archive().n_evaluations() > 0);
        prop_assert!(colony.graph().trails().iter().all(|trail| trail.is_finite() && *trail > 0.0));
    }

    #[test]
    fn a_round_trip_through_json_changes_nothing(
        (_, mut colony) in any_colony(),
        n_steps in 0..10,
        waiting in any::<bool>(),
    ) {
        for _ in 0..n_steps {
            step(&mut colony);
        }
        if waiting {
            colony.ask();
        }
        let mut restored = Colony::from_json(&colony.to_json().unwrap()).unwrap();
        for _ in 0..10 {
            prop_assert_eq!(step(&mut restored), step(&mut colony));
            prop_assert_eq!(restored.graph().trails(), colony.graph().trails());
            prop_assert_eq!(restored.stagnation(), colony.stagnation());
        }
        prop_assert_eq!(restored.to_json(), colony.to_json());
    }
}
