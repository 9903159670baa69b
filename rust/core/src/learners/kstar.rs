//! KStar (Cleary and Trigg 1995): every training row votes for its class. Its vote is the
//! probability that random changes would transform the query, the row to predict, into it.

// These functions take on the instruction set of their caller only when inlined into it.
#![allow(clippy::inline_always)]

use std::collections::HashMap;
use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::width::{Histogram, Width, fill, sum_exp2_neg};
use super::{Examples, normalise, run_interruptibly};
use crate::Result;
use crate::error::ensure;
use crate::matrix::Columns;
use crate::parallel::Poll;
use crate::simd::{Block, LANES, Level};

/// Missing values in the query raise the exponent of the other columns. This caps the exponent,
/// which would overflow on a wide table.
const MAX_POWER: f64 = 1e100;

/// The class probabilities of each row of `x`, row after row. The rows of `data` must be sorted
/// by class. `blend` runs from 0, the nearest rows alone, to 1, all rows alike.
///
/// # Errors
/// If `x` does not fit `data`, or on an interrupt.
pub fn predict(
    data: Examples,
    x: Columns,
    blend: f64,
    level: Level,
    poll: Poll,
) -> Result<Vec<f64>> {
    let width = data.x.n_columns();
    ensure!(x.n_columns() == width, "X has {} columns, and must have {width}", x.n_columns());
    ensure!((0.0..=1.0).contains(&blend), "blend={blend} must be from 0 to 1");
    ensure!(data.classes.is_sorted(), "the training rows must be sorted by class");
    let start = |class| data.classes.partition_point(|&other| other < class);
    run_interruptibly(poll, |stop| {
        let histograms =
            (0..width).map(|at| stop.check().map(|()| Histogram::new(data.x.column(at))));
        let mut voter = Voter {
            data,
            blend,
            classes: (0..data.n_classes).map(|class| start(class)..start(class + 1)).collect(),
            histograms: histograms.collect::<Result<_>>()?,
            widths: vec![HashMap::new(); width],
            costs: vec![0.0; data.x.n_rows()],
            work: Vec::new(),
        };
        let (mut scores, mut query) = (vec![0.0; x.n_rows() * data.n_classes], Vec::new());
        for (row, scores) in scores.chunks_mut(data.n_classes).enumerate() {
            stop.check()?;
            query.clear();
            // Adding zero makes -0 and 0 one value.
            query.extend((0..width).map(|at| x.column(at)[row] + 0.0));
            dispatch!(level, simd => voter.vote(simd, &query, scores));
        }
        Ok(scores)
    })
}

struct Voter<'a> {
    data: Examples<'a>,
    blend: f64,
    classes: Vec<Range<usize>>,
    histograms: Vec<Histogram>,
    /// For each column, the widths computed so far, keyed by the bits of the query's value.
    widths: Vec<HashMap<u64, Width>>,
    /// -log2 of each training row's vote.
    costs: Vec<f64>,
    work: Vec<Block>,
}

impl Voter<'_> {
    /// Limits the widths cached for one column, and so the memory when X has many rows.
    const MAX_CACHED_WIDTHS: usize = 1 << 12;

    #[inline(always)]
    fn vote<S: Simd>(&mut self, simd: S, query: &[f64], scores: &mut [f64]) {
        self.costs.fill(0.0);
        // After each known value, WEKA raises the running product to the power A / (A - M). A is
        // the number of columns plus one for the class, and M counts the missing values so far.
        // Going through the columns in reverse turns those nested powers into one exponent each.
        let n_attributes = query.len() as f64 + 1.0;
        let mut n_missing = query.iter().filter(|value| value.is_nan()).count() as f64;
        let mut power = 1.0;
        for (column, &value) in query.iter().enumerate().rev() {
            if value.is_nan() {
                n_missing -= 1.0;
            } else {
                power = (power * n_attributes / (n_attributes - n_missing)).min(MAX_POWER);
                self.add_column(simd, column, value, power);
            }
        }

        // Each class's votes are summed relative to its largest, so that the sum cannot underflow.
        for (score, rows) in scores.iter_mut().zip(&self.classes) {
            let costs = &self.costs[rows.clone()];
            let min_cost = minimum(costs);
            self.work.resize(costs.len().div_ceil(LANES), Block::default());
            fill(&mut self.work, costs, |cost| cost - min_cost);
            *score = sum_exp2_neg(simd, &self.work).log2() - min_cost;
        }
        let best = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        for score in scores.iter_mut() {
            *score = if score.is_finite() { (*score - best).exp2() } else { 0.0 };
        }
        normalise(scores);
    }

    #[inline(always)]
    fn add_column<S: Simd>(&mut self, simd: S, column: usize, query: f64, power: f64) {
        let (arity, widths) = (self.data.arities[column], &mut self.widths[column]);
        let width = if let Some(&width) = widths.get(&query.to_bits()) {
            width
        } else if arity > 0 {
            self.histograms[column].nominal(query, arity, self.blend)
        } else {
            self.histograms[column].numeric(simd, query, self.blend, &mut self.work)
        };
        if widths.len() < Self::MAX_CACHED_WIDTHS {
            widths.insert(query.to_bits(), width);
        }
        if width.slope == 0.0 {
            return;
        }
        let (slope, missing_cost) = (power * width.slope, -power * width.log_p_missing);
        let farthest = if arity > 0 { 1.0 } else { f64::MAX };
        for (cost, value) in self.costs.iter_mut().zip(self.data.x.column(column)) {
            let distance = (value - query).abs() - width.nearest;
            let distance = if distance < farthest { distance } else { farthest };
            *cost += if value.is_nan() { missing_cost } else { slope * distance };
        }
    }
}

/// The smallest value, with one running minimum per SIMD lane so that the loop vectorises.
#[inline(always)]
fn minimum(values: &[f64]) -> f64 {
    let (whole, rest) = values.as_chunks::<LANES>();
    let mut lanes = [f64::INFINITY; LANES];
    for values in whole {
        for (lane, &value) in lanes.iter_mut().zip(values) {
            *lane = if value < *lane { value } else { *lane };
        }
    }
    lanes.iter().chain(rest).copied().fold(f64::INFINITY, f64::min)
}
