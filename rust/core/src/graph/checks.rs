//! Checks of the settings that the graphs share.

use crate::Result;
use crate::error::ensure;

/// The most ants of a colony, and the most items or levels of a table.
const LIMIT: usize = 10_000_000;

pub(super) fn check_count(name: &str, count: usize) -> Result<()> {
    ensure!((1..=LIMIT).contains(&count), "{name}={count} must be from 1 to {LIMIT}");
    Ok(())
}

pub(super) fn check_non_negative(name: &str, value: f64) -> Result<()> {
    ensure!(value.is_finite() && value >= 0.0, "{name}={value} must be finite and not negative");
    Ok(())
}

pub(super) fn check_evaporation(rate: f64) -> Result<()> {
    ensure!((0.0..=1.0).contains(&rate), "evaporation={rate} must be from 0 to 1");
    Ok(())
}

/// Checks a heuristic and gives heuristic^beta, scaled so that the largest is 1.
pub(super) fn appeal(heuristic: &[f64], beta: f64) -> Result<Vec<f64>> {
    for (item, &value) in heuristic.iter().enumerate() {
        check_non_negative(&format!("heuristic[{item}]"), value)?;
    }
    let largest = heuristic.iter().copied().fold(0.0, f64::max);
    let relative = |value: &f64| if largest > 0.0 { value / largest } else { 1.0 };
    Ok(heuristic.iter().map(|value| relative(value).powf(beta)).collect())
}
