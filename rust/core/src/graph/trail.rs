//! A table of pheromone trails.

use serde::{Deserialize, Serialize};

use crate::roulette::Roulette;

/// One trail for each item or level. All start at 1 and stay within bounds, so that no choice
/// dies out and none overflows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Trails {
    values: Vec<f64>,
    bounds: (f64, f64),
}

impl Trails {
    pub fn new(len: usize, bounds: (f64, f64)) -> Self {
        Self { values: vec![1.0; len], bounds }
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The first term of Huang's Eq. 6.
    pub fn evaporate(&mut self, rate: f64) {
        for value in &mut self.values {
            *value = (*value * (1.0 - rate)).max(self.bounds.0);
        }
    }

    /// One term of the sum in Huang's Eq. 6.
    pub fn deposit(&mut self, at: usize, amount: f64) {
        self.set(at, self.values[at] + amount);
    }

    /// Evaporation and deposit for one trail, which loses `rate` of its distance to `target`.
    pub fn move_towards(&mut self, at: usize, target: f64, rate: f64) {
        self.set(at, self.values[at] + rate * (target - self.values[at]));
    }

    pub fn set(&mut self, at: usize, value: f64) {
        self.values[at] = value.clamp(self.bounds.0, self.bounds.1);
    }

    /// A wheel over the trails alone.
    pub fn wheel(&self) -> Roulette {
        Roulette::new(self.values.iter().copied())
    }

    /// Huang's Eq. 5: a wheel over trail^alpha * appeal, where the appeal is heuristic^beta.
    pub fn guided_wheel(&self, alpha: f64, appeal: &[f64]) -> Roulette {
        // Relative to the strongest trail, no power can overflow.
        let strongest = self.values.iter().copied().fold(0.0, f64::max);
        let weights = self.values.iter().zip(appeal).map(|(trail, appeal)| {
            let trail = trail / strongest;
            appeal * if alpha == 1.0 { trail } else { trail.powf(alpha) }
        });
        Roulette::new(weights)
    }
}
