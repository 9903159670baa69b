//! The losses that the booster and the ridge solver minimise, with their gradients and curvatures.
//!
//! The loops have no branches and call no library, so the compiler turns them into vector code that
//! gives the same bits on every path.

// These functions take on the instruction set of their caller only when inlined into it.
#![allow(clippy::inline_always)]

use crate::error::ensure;
use crate::matrix::Columns;
use crate::series::{exp, ln};
use crate::simd::sum_over_rows;
use crate::{Result, survival};

/// What the margins mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// They are the predictions, and the loss is half the squared error.
    Squared,
    /// They are log odds, and the targets are 0 or 1.
    Logistic,
    /// They are the logs of the classes' probabilities, up to a constant. The targets are one-hot.
    Softmax,
    /// They are log hazards, up to a constant. The targets are ranks, as [`survival`] has them.
    Cox,
}

/// The weighted gradient and curvature of each row, output by output.
pub(crate) struct Slopes {
    n_rows: usize,
    gradients: Vec<f32>,
    curvatures: Vec<f32>,
    losses: Vec<f32>,
    totals: Vec<f32>,
    by_rank: Vec<[f64; 2]>,
}

impl Slopes {
    pub(crate) fn new(n_rows: usize, n_outputs: usize) -> Self {
        let (all, one) = (vec![0.0; n_rows * n_outputs], vec![0.0; n_rows]);
        let (gradients, losses) = (all.clone(), one.clone());
        Self { n_rows, gradients, curvatures: all, losses, totals: one, by_rank: Vec::new() }
    }

    pub(crate) fn n_outputs(&self) -> usize {
        self.gradients.len() / self.n_rows
    }

    #[inline(always)]
    pub(crate) fn of(&self, output: usize) -> (&[f32], &[f32]) {
        let own = output * self.n_rows..(output + 1) * self.n_rows;
        (&self.gradients[own.clone()], &self.curvatures[own])
    }
}

impl Loss {
    pub(crate) fn check(self, targets: Columns) -> Result<()> {
        if matches!(self, Self::Logistic | Self::Cox) {
            ensure!(targets.n_columns() == 1, "this loss has one output");
        }
        if self == Self::Cox { survival::check_ranks(targets.column(0)) } else { Ok(()) }
    }

    /// Sets the slopes, and gives the loss of the rows from `first_scored` on.
    #[inline(always)]
    pub(crate) fn update(
        self,
        slopes: &mut Slopes,
        margins: &[f32],
        targets: &[f32],
        weights: &[f32],
        first_scored: usize,
    ) -> f64 {
        if self == Self::Cox {
            // The scored rows are at risk only beside one another.
            let mut loss = 0.0;
            for rows in [0..first_scored, first_scored..slopes.n_rows] {
                let (a, b) = (rows.start, rows.end);
                let own = (&mut slopes.gradients[a..b], &mut slopes.curvatures[a..b]);
                let [margins, ranks, weights] = [margins, targets, weights].map(|all| &all[a..b]);
                loss = survival::cox(own, &mut slopes.by_rank, margins, ranks, weights);
            }
            return loss;
        }
        slopes.losses.fill(0.0);
        if self == Self::Softmax {
            softmax(slopes, margins, targets);
        }
        let n = slopes.n_rows;
        let (weights, losses, totals) =
            (&weights[..n], &mut slopes.losses[..n], &slopes.totals[..n]);
        for first in (0..margins.len()).step_by(n) {
            let (margins, targets) = (&margins[first..][..n], &targets[first..][..n]);
            let gradients = &mut slopes.gradients[first..][..n];
            let curvatures = &mut slopes.curvatures[first..][..n];
            match self {
                Self::Squared => {
                    for i in 0..n {
                        let error = margins[i] - targets[i];
                        (gradients[i], curvatures[i]) = (weights[i] * error, weights[i]);
                        losses[i] += error * error / 2.0;
                    }
                }
                Self::Logistic => {
                    // Until the next loop, the losses hold the odds of the less likely class.
                    for i in 0..n {
                        let (margin, odds) = (margins[i], exp(-margins[i].abs()));
                        losses[i] = odds;
                        let likelier = 1.0 / (1.0 + odds);
                        let p = if margin > 0.0 { likelier } else { odds * likelier };
                        gradients[i] = weights[i] * (p - targets[i]);
                        curvatures[i] = weights[i] * odds * likelier * likelier;
                    }
                    let scored = margins[first_scored..].iter().zip(&targets[first_scored..]);
                    for (loss, (margin, target)) in losses[first_scored..].iter_mut().zip(scored) {
                        *loss = ln(1.0 + *loss) + margin.max(0.0) - target * margin;
                    }
                }
                Self::Softmax => {
                    for i in 0..n {
                        let p = gradients[i] / totals[i];
                        gradients[i] = weights[i] * (p - targets[i]);
                        curvatures[i] = weights[i] * p * (1.0 - p);
                    }
                }
                Self::Cox => {}
            }
        }
        sum_over_rows(&losses[first_scored..], &weights[first_scored..], |loss, each| loss * each)
    }
}

/// Sets the losses. It leaves the powers of the margins in the gradients, and their sums in `totals`.
#[inline(always)]
fn softmax(slopes: &mut Slopes, margins: &[f32], targets: &[f32]) {
    let n = slopes.n_rows;
    let (losses, totals) = (&mut slopes.losses[..n], &mut slopes.totals[..n]);
    let largest = &mut slopes.curvatures[..n];
    largest.copy_from_slice(&margins[..n]);
    for own in margins.chunks_exact(n) {
        for i in 0..n {
            largest[i] = largest[i].max(own[i]);
        }
    }
    totals.fill(0.0);
    let by_output = margins.chunks_exact(n).zip(targets.chunks_exact(n));
    for ((own, targets), powers) in by_output.zip(slopes.gradients.chunks_exact_mut(n)) {
        for i in 0..n {
            powers[i] = exp(own[i] - largest[i]);
            totals[i] += powers[i];
            losses[i] += targets[i] * (largest[i] - own[i]);
        }
    }
    for i in 0..n {
        losses[i] += ln(totals[i]);
    }
}
