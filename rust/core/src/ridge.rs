//! A linear model of any likelihood under a quadratic penalty, by L-BFGS.
//!
//! The features should be centred and uncorrelated. The diagonal of the Hessian is then a good guess
//! of all of it, and a dozen steps are enough.

// These functions take on the instruction set of their caller only when inlined into it.
#![allow(clippy::inline_always)]

use fearless_simd::dispatch;

use crate::Result;
use crate::error::ensure;
use crate::likelihood::{Loss, Slopes};
use crate::matrix::Columns;
use crate::parallel::{self, Interrupt, Poll};
use crate::simd::{Level, sum_over_rows};

const MOST_STEPS: usize = 100;
/// The steps that L-BFGS remembers.
const MEMORY: usize = 8;

/// What is minimised: the loss, plus `b' (diag(penalties) - R R') b / 2` for each output's slopes.
#[derive(Debug, Clone, Copy)]
pub struct Problem<'a> {
    /// Column by column. For an intercept, one must be constant.
    pub features: &'a [f32],
    /// How the margins explain the targets.
    pub loss: Loss,
    /// A column for each output.
    pub targets: Columns<'a>,
    /// One for each row.
    pub weights: &'a [f64],
    /// One for each feature.
    pub penalties: &'a [f64],
    /// `R`, with a row for each feature. It must leave the penalty convex.
    pub discount: Columns<'a>,
    /// It ends once a step promises fewer nats than this for each slope.
    pub least_gain: f64,
}

/// Both have a number for each feature, output by output.
#[derive(Debug, Clone, PartialEq)]
pub struct Solution {
    /// Those with the least penalised loss.
    pub slopes: Vec<f64>,
    /// The diagonal of the Hessian of the loss there, without the penalty.
    pub curvatures: Vec<f64>,
}

/// Starts from the given slopes. The result does not depend on the vector path.
///
/// # Errors
/// If the sizes do not match, or on an interrupt.
pub fn solve(level: Level, problem: Problem, start: &[f64], poll: Poll) -> Result<Solution> {
    let (n, m) = (problem.weights.len(), problem.penalties.len());
    ensure!(
        n > 0 && m > 0 && problem.targets.n_rows() == n && problem.features.len() == n * m,
        "each row needs a weight, a target and a value of each feature"
    );
    ensure!(
        !start.is_empty()
            && start.len() == m * problem.targets.n_columns()
            && problem.discount.n_rows() == m,
        "each feature needs a penalty, a row of discount, and a slope for each output"
    );
    problem.loss.check(problem.targets)?;
    let mut found = parallel::map(
        1,
        &mut [()],
        poll,
        |_, (), stop| dispatch!(level, _simd => minimise(Objective::new(problem), start.to_vec(), stop)),
    )?;
    Ok(found.swap_remove(0))
}

struct Objective<'a> {
    problem: Problem<'a>,
    targets: Vec<f32>,
    weights: Vec<f32>,
    margins: Vec<f32>,
    by_row: Slopes,
}

impl<'a> Objective<'a> {
    fn new(problem: Problem<'a>) -> Self {
        let (n, n_outputs) = (problem.weights.len(), problem.targets.n_columns());
        let targets = (0..n_outputs).flat_map(|at| problem.targets.column(at));
        Self {
            problem,
            targets: targets.map(|&each| each as f32).collect(),
            weights: problem.weights.iter().map(|&each| each as f32).collect(),
            margins: vec![0.0; n * n_outputs],
            by_row: Slopes::new(n, n_outputs),
        }
    }

    /// Its value and its gradient.
    #[inline(always)]
    fn at(&mut self, point: &[f64]) -> (f64, Vec<f64>) {
        let Problem { features, loss, penalties, discount, .. } = self.problem;
        let (n, m) = (self.weights.len(), penalties.len());
        self.margins.fill(0.0);
        // Four features at once, so that the margins are written less often.
        for first in (0..m).step_by(4) {
            let four = [first, first + 1, first + 2, first + 3];
            let [a, b, c, d] = four.map(|at| &features[at.min(m - 1) * n..][..n]);
            for (margins, slopes) in self.margins.chunks_exact_mut(n).zip(point.chunks_exact(m)) {
                let [p, q, r, s] = four.map(|at| slopes.get(at).map_or(0.0, |&each| each as f32));
                for ((((margin, a), b), c), d) in margins.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                    *margin += (p * a + q * b) + (r * c + s * d);
                }
            }
        }
        let value = loss.update(&mut self.by_row, &self.margins, &self.targets, &self.weights, 0);
        let mut gradient: Vec<_> =
            point.iter().zip(penalties.iter().cycle()).map(|(slope, each)| slope * each).collect();
        for (own, slopes) in gradient.chunks_exact_mut(m).zip(point.chunks_exact(m)) {
            for direction in (0..discount.n_columns()).map(|at| discount.column(at)) {
                add(own, -dot(direction, slopes), direction);
            }
        }
        let penalty = dot(&gradient, point) / 2.0;
        for (at, feature) in features.chunks_exact(n).enumerate() {
            for (output, own) in gradient.chunks_exact_mut(m).enumerate() {
                own[at] += sum_over_rows(feature, self.by_row.of(output).0, |x, g| x * g);
            }
        }
        (value + penalty, gradient)
    }

    /// Those of the point that was last evaluated.
    #[inline(always)]
    fn curvatures(&self) -> Vec<f64> {
        let mut found = Vec::new();
        for output in 0..self.by_row.n_outputs() {
            for feature in self.problem.features.chunks_exact(self.weights.len()) {
                found.push(sum_over_rows(feature, self.by_row.of(output).1, |x, h| x * x * h));
            }
        }
        found
    }
}

#[inline(always)]
fn minimise(
    mut objective: Objective,
    mut point: Vec<f64>,
    interrupt: &Interrupt,
) -> Result<Solution> {
    let (mut value, mut gradient) = objective.at(&point);
    let penalties = objective.problem.penalties.iter().cycle();
    let scales: Vec<_> =
        objective.curvatures().iter().zip(penalties).map(|(a, b)| 1.0 / (a + b + 1e-30)).collect();
    let mut memory = Vec::new();
    'steps: for _ in 0..MOST_STEPS {
        let mut step = direction(&gradient, &scales, &memory);
        let (next, next_value, next_gradient) = loop {
            interrupt.check()?;
            let promised = -dot(&step, &gradient);
            if promised.is_nan() || promised <= objective.problem.least_gain * point.len() as f64 {
                break 'steps;
            }
            let mut next = point.clone();
            add(&mut next, 1.0, &step);
            let (next_value, next_gradient) = objective.at(&next);
            // Near the end the value is too coarse to tell. But the loss is convex, so it has
            // fallen if it still falls there.
            if next_value < value - 1e-3 * promised || dot(&step, &next_gradient) < 0.0 {
                break (next, next_value, next_gradient);
            }
            for each in &mut step {
                *each /= 3.0;
            }
        };
        let mut change = next_gradient.clone();
        add(&mut change, -1.0, &gradient);
        if memory.len() == MEMORY {
            memory.remove(0);
        }
        memory.push(Step { product: dot(&step, &change).max(1e-12), moved: step, change });
        (point, value, gradient) = (next, next_value, next_gradient);
    }
    Ok(Solution { slopes: point, curvatures: objective.curvatures() })
}

/// How the point moved, how the gradient changed, and the product of the two.
struct Step {
    moved: Vec<f64>,
    change: Vec<f64>,
    product: f64,
}

/// The two loops of L-BFGS, around a diagonal guess of the inverse Hessian.
#[inline(always)]
fn direction(gradient: &[f64], scales: &[f64], memory: &[Step]) -> Vec<f64> {
    let mut step: Vec<_> = gradient.iter().map(|each| -each).collect();
    let mut factors = Vec::new();
    for Step { moved, change, product } in memory.iter().rev() {
        let factor = dot(moved, &step) / product;
        add(&mut step, -factor, change);
        factors.push(factor);
    }
    let length = memory.last().map_or(1.0, |Step { change, product, .. }| {
        product / change.iter().zip(scales).map(|(each, scale)| each * each * scale).sum::<f64>()
    });
    for (each, scale) in step.iter_mut().zip(scales) {
        *each *= length * scale;
    }
    for (Step { moved, change, product }, factor) in memory.iter().zip(factors.iter().rev()) {
        let back = dot(change, &step) / product;
        add(&mut step, factor - back, moved);
    }
    step
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[inline(always)]
fn add(sums: &mut [f64], factor: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}
