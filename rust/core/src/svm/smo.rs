//! Sequential minimal optimisation with second-order working sets (Fan, Chen and Lin 2005).
//!
//! The unknowns are the signed coefficients `a_i = y_i alpha_i`, which sum to zero, each between
//! 0 and its limit `y_i C_i`. The gradient is `g_i = goal_i - sum_j a_j K_ij`, where a classifier's
//! goal is `y_i`. A step raises the coefficient with the largest gradient and lowers a partner by as
//! much.

use fearless_simd::Simd;

use super::kernel::Kernel;
use crate::simd::{self, Block, LANES, Lanes};

/// LIBSVM's default: stop when no pair of variables violates optimality by more than this.
const TOLERANCE: f32 = 1e-3;
/// Duplicate rows have zero curvature, so this lower bound avoids dividing by zero, as in LIBSVM.
const MIN_CURVATURE: f64 = 1e-12;
/// Successive over-relaxation: each step goes this far past the optimum of its pair, which damps
/// the zigzag between pairs. Any factor below 2 still improves the objective.
const OVERSHOOT: f64 = 1.4;

/// The state of one binary problem. A variable is a lane of `blocks`.
#[derive(Default)]
pub(super) struct Solver {
    blocks: Vec<u32>,
    limits: Vec<f64>,
    coefficients: Vec<f64>,
    gradient: Vec<Block>,
    /// 0 where the coefficient can rise, and minus infinity where it cannot.
    rise: Vec<Block>,
    /// 0 where the coefficient can fall, and minus infinity where it cannot.
    fall: Vec<Block>,
    sums: Vec<[f64; LANES]>,
    terms: Vec<(usize, f64)>,
}

impl Solver {
    /// Starts from zero on the kernel rows in `blocks`. A row whose limit is 0 takes no part.
    #[inline(always)]
    pub fn load(&mut self, blocks: &[u32], limit_and_goal: impl Fn(usize) -> (f64, f64)) {
        self.blocks.clear();
        self.blocks.extend_from_slice(blocks);
        let n = blocks.len() * LANES;
        self.limits.resize(n, 0.0);
        self.coefficients.clear();
        self.coefficients.resize(n, 0.0);
        for values in [&mut self.gradient, &mut self.rise, &mut self.fall] {
            values.resize(blocks.len(), Block::default());
        }
        for at in 0..n {
            let (limit, goal) = limit_and_goal(self.row(at));
            self.limits[at] = limit;
            self.gradient.set_lane(at, goal as f32);
            self.set(at, 0.0);
        }
    }

    /// The kernel row of a variable.
    #[inline(always)]
    pub fn row(&self, at: usize) -> usize {
        self.blocks[at / LANES] as usize * LANES + at % LANES
    }

    #[inline(always)]
    fn bounds(&self, at: usize) -> (f64, f64) {
        let limit = self.limits[at];
        if limit < 0.0 { (limit, 0.0) } else { (0.0, limit) }
    }

    #[inline(always)]
    fn set(&mut self, at: usize, coefficient: f64) {
        let (low, high) = self.bounds(at);
        let barrier = |open| if open { 0.0 } else { f32::NEG_INFINITY };
        self.coefficients[at] = coefficient;
        self.rise.set_lane(at, barrier(coefficient < high));
        self.fall.set_lane(at, barrier(coefficient > low));
    }

    /// Starts on some variables of `whole`, as they stand, over a kernel of their rows alone.
    #[inline(always)]
    pub fn load_part(&mut self, whole: &Self, variables: &[usize]) {
        let blocks: Vec<_> = (0..variables.len().div_ceil(LANES) as u32).collect();
        self.load(&blocks, |at| (variables.get(at).map_or(0.0, |&at| whole.limits[at]), 1.0));
        for (at, &variable) in variables.iter().enumerate() {
            self.gradient.set_lane(at, whole.gradient.lane(variable));
            self.set(at, whole.coefficients[variable]);
        }
    }

    /// Gives some variables new coefficients, and brings every gradient up to date.
    #[inline(always)]
    pub fn assign<S: Simd>(
        &mut self,
        simd: S,
        kernel: &mut Kernel,
        coefficients: impl Iterator<Item = (usize, f64)>,
    ) {
        self.sums.clear();
        self.sums.extend(self.gradient.iter().map(|block| block.0.map(f64::from)));
        self.terms.clear();
        for (at, coefficient) in coefficients {
            let change = coefficient - self.coefficients[at];
            if change != 0.0 {
                self.terms.push((self.row(at), -change));
                self.set(at, coefficient);
            }
        }
        kernel.add_rows(simd, &self.terms, &self.blocks, &mut self.sums);
        for (block, sums) in self.gradient.iter_mut().zip(&self.sums) {
            block.0 = sums.map(|sum| sum as f32);
        }
    }

    /// The kernel row and the coefficient of each support vector, as of the last `decide`.
    pub fn support(&self) -> &[(usize, f64)] {
        &self.terms
    }

    /// Moves from zero to a feasible point near the `support` of a similar problem.
    #[inline(always)]
    pub fn warm_start<S: Simd>(&mut self, simd: S, kernel: &mut Kernel, support: &[(usize, f64)]) {
        let mut start = Vec::with_capacity(support.len());
        let mut block = 0;
        for &(row, coefficient) in support {
            while self.blocks.get(block).is_some_and(|&at| (at as usize) < row / LANES) {
                block += 1;
            }
            if self.blocks.get(block).is_some_and(|&at| at as usize == row / LANES) {
                let at = block * LANES + row % LANES;
                let (low, high) = self.bounds(at);
                start.push((at, coefficient.clamp(low, high)));
            }
        }
        // The coefficients must sum to zero, so the excess is taken from the first few that can
        // absorb it. Rescaling all of them would move every one off its bound.
        let mut excess: f64 = start.iter().map(|&(_, coefficient)| coefficient).sum();
        for (_, coefficient) in &mut start {
            let cut = excess.clamp(coefficient.min(0.0), coefficient.max(0.0));
            *coefficient -= cut;
            excess -= cut;
        }
        self.assign(simd, kernel, start.into_iter());
    }

    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
    }

    /// Lists the variables that might still move: all but those on a bound whose gradient lies
    /// beyond that of every possible partner.
    #[inline(always)]
    pub fn find_active<S: Simd>(&self, simd: S, active: &mut Vec<usize>) {
        simd::find_active(simd, &self.gradient, (&self.rise, &self.fall), active);
    }

    /// Takes up to `count` steps. True once optimal.
    #[inline(always)]
    pub fn steps<S: Simd>(&mut self, simd: S, kernel: &mut Kernel, count: usize) -> bool {
        let (mut i, mut top) = simd::select(simd, &self.gradient, &self.rise);
        for _ in 0..count {
            if top == f32::NEG_INFINITY {
                return true;
            }
            let slot_i = kernel.fetch(simd, self.row(i));
            let row_i = kernel.row(slot_i);
            let j =
                simd::select_partner(simd, &self.blocks, &self.gradient, &self.fall, row_i, top);
            let gap = top - self.gradient.lane(j) + self.fall.lane(j);
            if gap < TOLERANCE
                && simd::widest_gap(simd, &self.gradient, &self.fall, top) < TOLERANCE
            {
                return true;
            }
            let curvature = (-2.0 * f64::from(row_i.lane(self.row(j)))).max(MIN_CURVATURE);
            let step = self.exchange(i, j, OVERSHOOT * f64::from(gap) / curvature);
            let slot_j = kernel.fetch(simd, self.row(j));
            let rows = (kernel.row(slot_i), kernel.row(slot_j));
            (i, top) = simd::update_and_select(
                simd,
                &self.blocks,
                &mut self.gradient,
                &self.rise,
                rows,
                step as f32,
            );
        }
        false
    }

    /// Moves up to `wanted` from coefficient `j` to coefficient `i`, and gives the amount moved.
    #[inline(always)]
    fn exchange(&mut self, i: usize, j: usize, wanted: f64) -> f64 {
        let (high, low) = (self.bounds(i).1, self.bounds(j).0);
        let (a_i, a_j) = (self.coefficients[i], self.coefficients[j]);
        let step = wanted.min(high - a_i).min(a_j - low);
        // A bound is set, not reached by adding, so that it is met exactly.
        self.set(i, if step == high - a_i { high } else { a_i + step });
        self.set(j, if step == a_j - low { low } else { a_j - step });
        step
    }

    /// The intercept: the mean gradient of the coefficients that are not on a bound. If there are
    /// none, it is the middle of the range that the optimality conditions allow.
    #[inline(always)]
    fn bias(&self) -> f64 {
        let (mut sum, mut free) = (0.0, 0_u32);
        let (mut below, mut above) = (f64::NEG_INFINITY, f64::INFINITY);
        for at in 0..self.limits.len() {
            let gradient = f64::from(self.gradient.lane(at));
            match (self.rise.lane(at) == 0.0, self.fall.lane(at) == 0.0) {
                (true, true) => (sum, free) = (sum + gradient, free + 1),
                (true, false) => below = below.max(gradient),
                (false, true) => above = above.min(gradient),
                (false, false) => {}
            }
        }
        if free > 0 { sum / f64::from(free) } else { below.midpoint(above) }
    }

    /// The decision value of every row in `blocks`.
    #[inline(always)]
    pub fn decide<S: Simd>(&mut self, simd: S, kernel: &mut Kernel, blocks: &[u32]) -> &[f64] {
        let bias = self.bias();
        self.sums.clear();
        self.sums.resize(blocks.len(), [bias; LANES]);
        self.terms.clear();
        for (at, &coefficient) in self.coefficients.iter().enumerate() {
            if coefficient != 0.0 {
                self.terms.push((self.row(at), coefficient));
            }
        }
        kernel.add_rows(simd, &self.terms, blocks, &mut self.sums);
        self.sums.as_flattened()
    }

    /// Adds `|sum_ij a_i a_j K_ij (x_if - x_jf)^2|` to the weight of each feature f: how fast the
    /// margin would change if that feature were stretched.
    #[inline(always)]
    pub fn add_weights<S: Simd>(&self, simd: S, kernel: &mut Kernel, weights: &mut [f64]) {
        let narrow = |block: &[f64; LANES]| Block(block.map(|a| a as f32));
        let coefficients: Vec<_> = self.coefficients.as_chunks().0.iter().map(narrow).collect();
        let mut totals = vec![0.0; weights.len()];
        let mut sums = vec![Block::default(); weights.len()];
        for (at, &coefficient) in self.coefficients.iter().enumerate() {
            if coefficient != 0.0 {
                sums.fill(Block::default());
                kernel.add_spread(simd, self.row(at), (&self.blocks, &coefficients), &mut sums);
                for (total, sum) in totals.iter_mut().zip(&sums) {
                    *total += coefficient * f64::from(simd::sum(simd, sum));
                }
            }
        }
        for (weight, total) in weights.iter_mut().zip(totals) {
            *weight += total.abs();
        }
    }
}
