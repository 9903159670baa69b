//! Ants that start from a good candidate and change a little of it.
//!
//! A trail says how good an item is on average. It cannot say that an item is useless beside a
//! copy of it, or useful only with another item. A revision is scored with the rest of a good
//! subset, so it can.

use rand::RngExt;

use super::feature_settings::FeatureSettings;
use crate::Generator;
use crate::archive::{Candidate, Evaluation};
use crate::roulette::Roulette;

/// The share of ants that revise. The others start empty, and explore.
pub(super) const SHARE: f64 = 0.75;
/// The chance that a revision also changes a given parameter.
const LEVEL_CHANGE: f64 = 0.25;

/// The wheels of one iteration.
pub(super) struct Wheels {
    pub items: Roulette,
    pub sizes: Roulette,
    pub levels: Vec<Roulette>,
}

/// Drops items from `parent`, adds some, or does both, and perhaps moves its parameters.
pub(super) fn revise(
    (parent, evaluation): (&Candidate, &Evaluation),
    settings: &FeatureSettings,
    wheels: &mut Wheels,
    generator: &mut Generator,
) -> Candidate {
    let bounds = &settings.bounds;
    let stride = stride(parent.items.len(), generator);
    let (drop, add) = match generator.random_range(0..10) {
        0..3 => (stride, 0),
        3..6 => (0, stride),
        6..9 => (stride, stride),
        _ => (0, 0),
    };

    // The less an item mattered to the model, the likelier it is to go.
    let weights = evaluation.relative_weights(parent.items.len());
    let mut victims = Roulette::new(weights.iter().map(|weight| (weight + 0.05).powi(-2)));
    let mut stays = vec![true; parent.items.len()];
    std::iter::from_fn(|| victims.take(generator))
        .filter(|&at| !bounds.is_kept(parent.items[at]))
        .take(drop)
        .for_each(|at| stays[at] = false);
    let rest: Vec<_> =
        parent.items.iter().zip(stays).filter_map(|(&item, stays)| stays.then_some(item)).collect();
    let target = bounds.size(&rest) + add;
    let items = bounds.draw(rest, target, &mut wheels.items, generator);

    let mut levels = parent.levels.clone();
    for ((level, table), wheel) in levels.iter_mut().zip(&settings.tables).zip(&wheels.levels) {
        if drop + add > 0 && !generator.random_bool(LEVEL_CHANGE) {
            continue;
        }
        *level = if table.ordered && generator.random_bool(0.75) {
            let step = generator.random_range(-1..=1_i8);
            level.saturating_add_signed(step.into()).min(table.n_levels - 1)
        } else {
            wheel.spin(generator).unwrap_or(*level)
        };
    }
    Candidate { items, levels }
}

/// How many items change: mostly one or two, and now and then up to half of the subset.
fn stride(size: usize, generator: &mut Generator) -> usize {
    let mut stride = 1;
    while 2 * stride <= (size / 2).max(2) && generator.random_bool(0.55) {
        stride *= 2;
    }
    stride
}
