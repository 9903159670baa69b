//! The pessimistic error by which C4.5 and PART prune.

use super::{Settings, TIE_TOLERANCE};

/// A simpler tree wins unless it is expected to make this many more errors.
const MARGIN: f64 = 0.1;

/// Whether the simpler of two trees wins, given their expected errors.
pub(super) fn is_no_worse(simple: f64, complex: f64) -> bool {
    simple <= complex + MARGIN + TIE_TOLERANCE
}

/// The weight of the rows that are not in the majority class.
pub(super) fn training_errors(counts: &[f64]) -> f64 {
    counts.iter().sum::<f64>() - counts.iter().copied().fold(0.0, f64::max)
}

impl Settings {
    /// The upper confidence limit of the errors of a leaf with these class weights.
    pub(super) fn expected_errors(&self, counts: &[f64]) -> f64 {
        let (n, errors) = (counts.iter().sum::<f64>(), training_errors(counts));
        if n < TIE_TOLERANCE {
            return 0.0;
        }
        if errors >= 1.0 {
            return self.normal_limit(n, errors);
        }
        // The normal approximation fails near zero errors, where the binomial limit is simple.
        let without_errors = n * (1.0 - self.confidence.powf(1.0 / n));
        without_errors + errors * (self.normal_limit(n, 1.0).max(1.0) - without_errors)
    }

    fn normal_limit(&self, n: f64, errors: f64) -> f64 {
        if errors + 0.5 >= n {
            return n;
        }
        let (z, f) = (self.deviate, (errors + 0.5) / n);
        let spread = (f * (1.0 - f) / n + z * z / (4.0 * n * n)).sqrt();
        n * (f + z * z / (2.0 * n) + z * spread) / (1.0 + z * z / n)
    }
}
