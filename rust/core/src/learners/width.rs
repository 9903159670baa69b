//! The width of KStar's kernel around one query value in one column.
//!
//! Each training value gets a probability p, which falls with its distance from the query at a rate
//! set by the sharpness s. We solve for the s at which the effective number of rows,
//! (sum p)^2 / sum p^2, equals `n_nearest + blend * (n_known - n_nearest)`.

// These functions take on the instruction set of their caller only when inlined into it.
#![allow(clippy::inline_always)]

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::{f32x16, prelude::*};

use crate::simd::{Block, LANES, Lanes};

/// Distances that differ by less than this count as equal.
const DISTANCE_TOLERANCE: f64 = 1e-5;
/// How near the effective number of rows must come to its target.
const TOLERANCE: f64 = 0.01;
/// The lower bound on s. For a nominal column, s also stays this far below 1.
const MIN_SHARPNESS: f64 = 0.005;
const MAX_STEPS: usize = 40;

/// log2 p of a training value, up to a constant: `-slope * (distance - nearest)`. Two categories
/// are at distance 0 or 1.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Width {
    pub slope: f64,
    pub nearest: f64,
    /// log2 of the mean p, which is used for a training row whose value is missing.
    pub log_p_missing: f64,
}

/// The distinct known values of a column, ascending, and the rows that have each.
pub(super) struct Histogram {
    values: Vec<f64>,
    counts: Vec<Block>,
    n_known: f64,
}

impl Histogram {
    pub fn new(column: &[f64]) -> Self {
        let mut known: Vec<_> = column.iter().copied().filter(|value| !value.is_nan()).collect();
        known.sort_unstable_by(f64::total_cmp);
        let (values, sizes): (Vec<_>, Vec<_>) =
            known.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as f32)).unzip();
        let mut counts = vec![Block::default(); sizes.len().div_ceil(LANES)];
        for (at, size) in sizes.into_iter().enumerate() {
            counts.set_lane(at, size);
        }
        Self { values, counts, n_known: known.len() as f64 }
    }

    /// Here p is (1 - s) / arity, plus s on a match.
    pub fn nominal(&self, query: f64, arity: usize, blend: f64) -> Width {
        let found = self.values.binary_search_by(|value| value.total_cmp(&query));
        let Ok(at) = found else { return Width::default() };
        let matches = f64::from(self.counts.lane(at));
        let others = self.n_known - matches;
        let target = matches + blend * others;
        let (mut low, mut high, mut s, mut ratio) =
            (MIN_SHARPNESS, 1.0 - MIN_SHARPNESS, 1.0 - blend, 1.0);
        for _ in 0..MAX_STEPS {
            s = s.clamp(low, high);
            ratio = (1.0 - s) / (1.0 - s + s * arity as f64);
            let size = (matches + others * ratio).powi(2) / (matches + others * ratio * ratio);
            if (size - target).abs() <= TOLERANCE {
                break;
            }
            *(if size > target { &mut low } else { &mut high }) = s;
            s = low.midpoint(high);
        }
        let log_p_missing = ((matches + others * ratio) / self.n_known).log2();
        Width { slope: -ratio.log2(), nearest: 0.0, log_p_missing }
    }

    /// Here p is exp(-2 s distance). Newton's method on the logarithms of s and of the effective
    /// number takes a few passes over the values, where bisection takes some twenty.
    #[inline(always)]
    pub fn numeric<S: Simd>(
        &self,
        simd: S,
        query: f64,
        blend: f64,
        work: &mut Vec<Block>,
    ) -> Width {
        let Some(Near { nearest, n_nearest, step, reach }) = self.near(query, blend) else {
            return Width::default();
        };
        work.resize(self.counts.len(), Block::default());
        fill(work, &self.values, |value| (value - query).abs() - nearest);
        let target = n_nearest + blend * (self.n_known - n_nearest);

        let to_slope = |log_s: f64| 2.0 * LOG2_E * log_s.exp();
        let ends = (MIN_SHARPNESS.min(16.0 / step).ln(), (16.0 / step).ln());
        let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
        let (mut log_s, mut width) = (-reach.max(step).ln(), Width::default());
        for _ in 0..MAX_STEPS {
            log_s = log_s.clamp(ends.0, ends.1);
            let slope = to_slope(log_s);
            let [p, pp, pe, ppe] = moments(simd, work, &self.counts, slope as f32);
            width = Width { slope, nearest, log_p_missing: (p / self.n_known).log2() };
            let size = p * p / pp;
            *(if size > target { &mut low } else { &mut high }) = log_s;
            if (size - target).abs() <= TOLERANCE || low >= ends.1 || high <= ends.0 {
                break;
            }
            let fall = (2.0 * LN_2 * (pe / p - ppe / pp)).max(1e-9);
            let next = log_s + ((size / target).ln() / fall).clamp(-3.0, 3.0);
            if (next - log_s).abs() < 1e-6 {
                // A smaller step would be lost in single precision.
                break;
            }
            log_s = if low < next && next < high { next } else { low.midpoint(high) };
        }
        width
    }

    /// Walks outwards from the query. None if all values are equally far.
    fn near(&self, query: f64, blend: f64) -> Option<Near> {
        let above = self.values.partition_point(|&value| value < query);
        let distance = |at: usize| (self.values[at] - query).abs();
        let (mut down, mut up) =
            ((0..above).rev().peekable(), (above..self.values.len()).peekable());
        let mut outwards = std::iter::from_fn(|| match (down.peek(), up.peek()) {
            (Some(&a), Some(&b)) if distance(b) < distance(a) => up.next(),
            _ => down.next().or_else(|| up.next()),
        });
        let first = outwards.next()?;
        let (nearest, mut n_nearest) = (distance(first), f64::from(self.counts.lane(first)));
        let second = outwards.find(|&at| {
            let tied = distance(at) <= nearest + DISTANCE_TOLERANCE;
            n_nearest += if tied { f64::from(self.counts.lane(at)) } else { 0.0 };
            !tied
        })?;
        let span = (blend * self.values.len() as f64 / 2.0).ceil();
        let span = super::data::category(span, usize::MAX).unwrap_or(0);
        let (a, b) = (above.saturating_sub(span), (above + span).min(self.values.len() - 1));
        let reach = (distance(a).midpoint(distance(b)) - nearest).min(f64::MAX);
        let step = (distance(second) - nearest).min(f64::MAX);
        Some(Near { nearest, n_nearest, step, reach })
    }
}

struct Near {
    nearest: f64,
    n_nearest: f64,
    /// From the nearest distance to the next.
    step: f64,
    /// About how much further the rows that should count lie: a first guess of 1 / s.
    reach: f64,
}

/// Writes a function of each value into blocks. The lanes left over get a huge number.
#[inline(always)]
pub(super) fn fill(blocks: &mut [Block], values: &[f64], f: impl Fn(f64) -> f64) {
    let (whole, rest) = values.as_chunks::<LANES>();
    for (block, values) in blocks.iter_mut().zip(whole) {
        for (lane, &value) in block.0.iter_mut().zip(values) {
            *lane = f(value) as f32;
        }
    }
    if let Some(block) = blocks.get_mut(whole.len()) {
        block.0 = std::array::from_fn(|at| rest.get(at).map_or(f32::MAX, |&value| f(value) as f32));
    }
}

/// With e = slope * distance and p = 2^-e, the sums over rows of p, p^2, p e and p^2 e.
#[inline(always)]
fn moments<S: Simd>(simd: S, distances: &[Block], counts: &[Block], slope: f32) -> [f64; 4] {
    let mut sums = [f32x16::splat(simd, 0.0); 4];
    for (distance, count) in distances.iter().zip(counts) {
        let e = (f32x16::load_array_ref(simd, &distance.0).min(f32::MAX) * slope).min(MAX_EXPONENT);
        let p = exp2_neg(simd, e);
        let once = p * f32x16::load_array_ref(simd, &count.0);
        let twice = once * p;
        sums = [sums[0] + once, sums[1] + twice, sums[2] + once * e, sums[3] + twice * e];
    }
    let mut totals = [0.0; 4];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = f64::from(sum.reduce_sum());
    }
    totals
}

/// The sum of 2^-e over all lanes.
#[inline(always)]
pub(super) fn sum_exp2_neg<S: Simd>(simd: S, exponents: &[Block]) -> f64 {
    let mut sum = f32x16::splat(simd, 0.0);
    for block in exponents {
        sum += exp2_neg(simd, f32x16::load_array_ref(simd, &block.0).min(MAX_EXPONENT));
    }
    f64::from(sum.reduce_sum())
}

/// Exponents are capped here. Such a p adds nothing to a sum, and p^2 is not yet subnormal.
const MAX_EXPONENT: f32 = 60.0;

/// 2^-e for e from 0 to [`MAX_EXPONENT`].
#[inline(always)]
fn exp2_neg<S: Simd>(simd: S, e: f32x16<S>) -> f32x16<S> {
    /// Adding 1.5 * 2^23 rounds to an integer, and leaves that integer in the low bits.
    const ROUND: f32 = 12_582_912.0;
    /// ln(2)^k / k! for k from 5 down to 0.
    const SERIES: [f32; 6] =
        [1.333_355_8e-3, 9.618_129e-3, 5.550_411e-2, 0.240_226_5, std::f32::consts::LN_2, 1.0];
    let shifted = f32x16::splat(simd, ROUND) - e;
    let fraction = (f32x16::splat(simd, ROUND) - shifted) - e;
    let mut series = f32x16::splat(simd, 1.540_353e-4);
    for coefficient in SERIES {
        series = series.mul_add(fraction, coefficient);
    }
    series * f32x16::from_bits((shifted.to_bits() << 23) + 1.0_f32.to_bits())
}
