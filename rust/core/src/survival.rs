//! Right-censored times: Cox's partial likelihood, and the concordance of some risks.
//!
//! A row's time is given as its rank: the number of distinct times of events up to it. The rank is
//! negated unless the row had an event. A row is at risk at each event of its own rank or a lower one.

// These functions take on the instruction set of their caller only when inlined into it.
#![allow(clippy::inline_always)]
#![allow(clippy::cast_sign_loss)] // `place` takes the absolute value first.

use crate::Result;
use crate::error::ensure;
use crate::series::{exp, ln};

/// Higher ranks are not exact in single precision.
const MOST_RANKS: f64 = 16_777_216.0;
/// Ties are heavy if some time has five events or more, and they are this share of all events.
/// Below either, Breslow's rule is quicker and shrinks a hazard ratio by too little to matter.
const MANY_TIED: f64 = 4.5;
const TIED_SHARE: f64 = 0.04;

pub(crate) fn check_ranks(ranks: &[f64]) -> Result<()> {
    ensure!(ranks.iter().all(|rank| rank.abs() <= MOST_RANKS), "a rank is out of range");
    Ok(())
}

#[inline(always)]
fn place(rank: f32) -> usize {
    rank.abs() as usize
}

/// Gives the negated log of the partial likelihood, with Breslow's rule for light ties. With heavy
/// ties, it is that of [`grouped`] times.
///
/// It sets each row's gradient, and the diagonal of the Hessian. `sums` is working space.
#[inline(always)]
pub(crate) fn cox(
    (gradients, curvatures): (&mut [f32], &mut [f32]),
    sums: &mut Vec<[f64; 2]>,
    margins: &[f32],
    ranks: &[f32],
    weights: &[f32],
) -> f64 {
    let largest = margins.iter().fold(f32::MIN, |most, &margin| most.max(margin));
    let last = ranks.iter().fold(0.0_f32, |most, rank| most.max(rank.abs()));
    // Until the last loop, the gradients hold the weighted hazards.
    for ((hazard, margin), weight) in gradients.iter_mut().zip(margins).zip(weights) {
        *hazard = weight * exp(margin - largest);
    }
    sums.clear();
    sums.resize(place(last) + 1, [0.0; 2]);
    let mut loss = 0.0;
    for (((&hazard, margin), &rank), &weight) in
        gradients.iter().zip(margins).zip(ranks).zip(weights)
    {
        let ([hazards, events], event) = (&mut sums[place(rank)], f32::from(rank > 0.0) * weight);
        *hazards += f64::from(hazard);
        *events += f64::from(event);
        loss += f64::from(event * (largest - margin));
    }
    let (most, all) =
        sums.iter().fold((0.0, 0.0), |(most, all), sum| (sum[1].max(most), all + sum[1]));
    if most > MANY_TIED.max(TIED_SHARE * all) {
        return grouped((gradients, curvatures), sums.len(), ranks, weights);
    }
    let mut at_risk = 1e-37;
    for [hazards, _] in sums.iter_mut().rev() {
        at_risk += *hazards;
        *hazards = at_risk;
    }
    // From here on each sum holds the cumulative baseline hazard, and its variance.
    let mut total = [0.0; 2];
    for sum in sums.iter_mut() {
        let ([at_risk, events], inverse) = (*sum, 1.0 / sum[0]);
        loss += events * f64::from(ln(at_risk as f32));
        total = [total[0] + events * inverse, total[1] + events * inverse * inverse];
        *sum = total;
    }
    for (((gradient, curvature), &rank), &weight) in
        gradients.iter_mut().zip(curvatures).zip(ranks).zip(weights)
    {
        let (hazard, [baseline, variance]) = (f64::from(*gradient), sums[place(rank)]);
        *gradient = (hazard * baseline) as f32 - f32::from(rank > 0.0) * weight;
        *curvature = (hazard * (baseline - hazard * variance)).max(0.0) as f32;
    }
    loss
}

/// The negated log likelihood of times that are known only to a step, such as a year (Prentice and
/// Gloeckler, 1978), at the best baseline. The gradients come in holding the weighted hazards.
fn grouped(
    (gradients, curvatures): (&mut [f32], &mut [f32]),
    n_places: usize,
    ranks: &[f32],
    weights: &[f32],
) -> f64 {
    /// The steps of Newton's method for the baseline, which rises to its best from 0.
    const STEPS: usize = 8;
    // What an event says, where `h` of them were expected in its step: the slope of
    // ln(1 - exp(-h)) by ln(h), and the negated slope of that by h.
    let said = |h: f64| {
        let slope = if h < 1e-5 { 1.0 - h / 2.0 } else { h / h.exp_m1() };
        (slope, if h < 1e-5 { 0.5 } else { slope * (slope + h - 1.0) / h })
    };
    // For each step, the hazards of the rows that outlast it.
    let (mut outlasting, mut events) = (vec![0.0; n_places + 1], Vec::new());
    for (row, ((&hazard, &rank), &weight)) in gradients.iter().zip(ranks).zip(weights).enumerate() {
        outlasting[place(rank) - usize::from(rank > 0.0)] += f64::from(hazard);
        if rank > 0.0 && weight > 0.0 {
            events.push((row, place(rank), f64::from(weight), f64::from(hazard / weight)));
        }
    }
    for at in (0..n_places).rev() {
        outlasting[at] += outlasting[at + 1];
    }
    // A step that no row outlasts has an endless hazard, so its events tell nothing of the risks.
    events.retain(|&(_, at, ..)| outlasting[at] > 0.0);
    let mut steps = vec![0.0; n_places];
    for _ in 0..STEPS {
        let mut sums = vec![[0.0; 2]; n_places];
        for &(_, at, weight, hazard) in &events {
            let (slope, fall) = said(steps[at] * hazard);
            sums[at] = [sums[at][0] + weight * slope, sums[at][1] + weight * hazard * fall];
        }
        for ((step, [slope, fall]), others) in steps.iter_mut().zip(sums).zip(&outlasting) {
            *step += (slope - *step * others) / (fall + others + 1e-300);
        }
    }
    let mut baseline = steps.clone();
    for at in 1..n_places {
        baseline[at] += baseline[at - 1];
    }
    let mut loss = 0.0;
    for ((gradient, curvature), &rank) in gradients.iter_mut().zip(&mut *curvatures).zip(ranks) {
        let expected = f64::from(*gradient) * baseline[place(rank) - usize::from(rank > 0.0)];
        (*gradient, *curvature) = (expected as f32, expected as f32);
        loss += expected;
    }
    for (row, at, weight, hazard) in events {
        let h = (steps[at] * hazard).max(1e-300);
        let (slope, fall) = said(h);
        gradients[row] -= (weight * slope) as f32;
        curvatures[row] += (weight * h * fall) as f32;
        loss -= weight * (-(-h).exp_m1()).ln();
    }
    loss
}

/// The weighted share of comparable pairs in which the earlier event has the higher risk.
///
/// A pair is an event, and a row that was still at risk after it. It weighs the product of the
/// former's `event_weights` and the latter's `weights`. Equal risks count half. With no such pair,
/// or with a risk that is NaN, the result is NaN.
///
/// # Errors
/// If the lengths differ, or a rank is out of range.
pub fn concordance(
    ranks: &[f64],
    risks: &[f64],
    event_weights: &[f64],
    weights: &[f64],
) -> Result<f64> {
    ensure!(
        [risks, event_weights, weights].iter().all(|each| each.len() == ranks.len()),
        "each row needs a rank, a risk and two weights"
    );
    check_ranks(ranks)?;
    if risks.iter().any(|risk| risk.is_nan()) {
        return Ok(f64::NAN);
    }
    // A row that is censored at the rank of an event has outlived it.
    let step = |row: usize| 2 * place(ranks[row] as f32) + usize::from(ranks[row] <= 0.0);
    let mut order: Vec<_> = risks.iter().map(|risk| risk + 0.0).zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let mut seen = LaterWeights(vec![0.0; (0..ranks.len()).map(step).max().unwrap_or(0) + 1]);
    let pairs = |rows: &[(f64, usize)], seen: &LaterWeights| -> f64 {
        let events = rows.iter().map(|each| each.1).filter(|&row| ranks[row] > 0.0);
        events.map(|row| event_weights[row] * seen.after(step(row))).sum()
    };
    let mut right = 0.0;
    for tied in order.chunk_by(|a, b| a.0.total_cmp(&b.0).is_eq()) {
        right += pairs(tied, &seen) / 2.0;
        for &(_, row) in tied {
            seen.add(step(row), weights[row]);
        }
        right += pairs(tied, &seen) / 2.0;
    }
    Ok(right / pairs(&order, &seen))
}

/// A Fenwick tree of the weight at each step of time.
struct LaterWeights(Vec<f64>);

impl LaterWeights {
    fn add(&mut self, mut step: usize, weight: f64) {
        while step > 0 {
            self.0[step] += weight;
            step &= step - 1;
        }
    }

    fn after(&self, step: usize) -> f64 {
        let (mut at, mut total) = (step + 1, 0.0);
        while at < self.0.len() {
            total += self.0[at];
            at += at & at.wrapping_neg();
        }
        total
    }
}
