//! The vector loops, and the choice of instructions at run time.
//!
//! Every loop works on [`Block`]s of 16 numbers whatever the width of the processor, so all paths
//! add in the same order.

// These functions take on the instruction set of their caller only when inlined into it.
#![allow(clippy::inline_always)]

pub use fearless_simd::Level;
use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

/// The numbers in a [`Block`].
pub const LANES: usize = 16;

/// One cache line of numbers.
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Block(pub [f32; LANES]);

impl Block {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }
}

/// Access to a run of blocks as one run of numbers.
pub(crate) trait Lanes {
    fn lane(&self, at: usize) -> f32;
    fn set_lane(&mut self, at: usize, value: f32);
}

impl Lanes for [Block] {
    #[inline(always)]
    fn lane(&self, at: usize) -> f32 {
        self[at / LANES].0[at % LANES]
    }

    #[inline(always)]
    fn set_lane(&mut self, at: usize, value: f32) {
        self[at / LANES].0[at % LANES] = value;
    }
}

/// The paths that this processor can run, by name, fastest first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    let mut levels = Vec::new();
    #[cfg(target_arch = "x86_64")]
    {
        levels.extend(best.as_avx512().map(|simd| ("avx512", simd.level())));
        levels.extend(best.as_avx2().map(|simd| ("avx2", simd.level())));
        levels.extend(best.as_sse4_2().map(|simd| ("sse4.2", simd.level())));
        levels.extend(best.as_sse2().map(|simd| ("sse2", simd.level())));
    }
    #[cfg(target_arch = "aarch64")]
    levels.extend(best.as_neon().map(|simd| ("neon", simd.level())));
    levels.push(("scalar", Level::fallback()));
    levels
}

/// The sum of a term of each pair: in single precision over a few thousand, and in double beyond.
#[inline(always)]
pub(crate) fn sum_over_rows(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f64 {
    let mut total = 0.0;
    for (a, b) in a.chunks(4096).zip(b.chunks(4096)) {
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
        // Two sums take turns, so that an addition need not wait for the last.
        let (mut sums, mut others) = ([0.0; LANES], [0.0; LANES]);
        for (a, b) in a.iter().zip(b) {
            let next = std::array::from_fn(|lane| sums[lane] + term(a[lane], b[lane]));
            (sums, others) = (others, next);
        }
        let sums: [f32; LANES] = std::array::from_fn(|lane| sums[lane] + others[lane]);
        let rest: f32 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
        total += f64::from(sums.iter().sum::<f32>() + rest);
    }
    total
}

/// 2^-x - 1 for x >= 0, accurate to the last bits near x = 0 too.
#[inline(always)]
fn decay<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    /// Adding 1.5 * 2^23 rounds to an integer, and leaves that integer in the low bits.
    const ROUND: f32 = 12_582_912.0;
    /// ln(2)^k / k! for k from 7 down to 1.
    const SERIES: [f32; 7] = [
        1.525_273_4e-5,
        1.540_353e-4,
        1.333_355_8e-3,
        9.618_129e-3,
        5.550_411e-2,
        0.240_226_5,
        std::f32::consts::LN_2,
    ];
    let x = x.min(60.0);
    let shifted = f32x16::splat(simd, ROUND) - x;
    let fraction = (f32x16::splat(simd, ROUND) - shifted) - x;
    let mut series = f32x16::splat(simd, SERIES[0]);
    for coefficient in &SERIES[1..] {
        series = series.mul_add(fraction, *coefficient);
    }
    let power = f32x16::from_bits((shifted.to_bits() << 23) + 1.0_f32.to_bits());
    (series * fraction).mul_add(power, power - 1.0)
}

/// Writes 2^-|point - row|^2 - 1 for every row. `rows` holds `point.len()` blocks, one for each
/// feature, for every 16 rows.
#[inline(always)]
pub(crate) fn kernel_row<S: Simd>(simd: S, rows: &[Block], point: &[f32], out: &mut [Block]) {
    /// Independent sums in flight, which hide the latency of the additions.
    const WAYS: usize = 4;
    let k = point.len();
    let (groups, rest) = out.as_chunks_mut::<WAYS>();
    let (grouped_rows, other_rows) = rows.split_at(groups.len() * WAYS * k);
    for (out, rows) in groups.iter_mut().zip(grouped_rows.chunks_exact(WAYS * k)) {
        kernel_blocks(simd, rows, point, out);
    }
    for (out, rows) in rest.iter_mut().zip(other_rows.chunks_exact(k)) {
        kernel_blocks(simd, rows, point, std::array::from_mut(out));
    }
}

#[inline(always)]
fn kernel_blocks<S: Simd, const N: usize>(
    simd: S,
    rows: &[Block],
    point: &[f32],
    out: &mut [Block; N],
) {
    let k = point.len();
    let rows: [&[Block]; N] = std::array::from_fn(|way| &rows[way * k..][..k]);
    let mut sums = [f32x16::splat(simd, 0.0); N];
    for (feature, &value) in point.iter().enumerate() {
        for way in 0..N {
            let difference = rows[way][feature].load(simd) - value;
            sums[way] = difference.mul_add(difference, sums[way]);
        }
    }
    for way in 0..N {
        decay(simd, sums[way]).store_array(&mut out[way].0);
    }
}

/// The kernel between two sets of 16 rows, each with one block for every feature. It gives a block
/// for each of `points`, with the very bits of [`kernel_row`].
#[inline(always)]
pub(crate) fn kernel_tile<S: Simd>(simd: S, points: &[Block], rows: &[Block]) -> [Block; LANES] {
    const WAYS: usize = 4;
    /// So many features of both sets stay in the first-level cache.
    const SLAB: usize = 128;
    let mut tile = [f32x16::splat(simd, 0.0); LANES];
    for (points, rows) in points.chunks(SLAB).zip(rows.chunks(SLAB)) {
        for (group, stored) in tile.as_chunks_mut::<WAYS>().0.iter_mut().enumerate() {
            let mut sums = *stored;
            for (points, row) in points.iter().zip(rows) {
                let row = row.load(simd);
                for (way, sum) in sums.iter_mut().enumerate() {
                    let difference = row - points.0[group * WAYS + way];
                    *sum = difference.mul_add(difference, *sum);
                }
            }
            *stored = sums;
        }
    }
    let mut out = [Block::default(); LANES];
    for (out, sum) in out.iter_mut().zip(tile) {
        decay(simd, sum).store_array(&mut out.0);
    }
    out
}

/// The largest of a stream of blocks, and where it was.
struct ArgMax<S: Simd> {
    values: f32x16<S>,
    blocks: u32x16<S>,
    next: u32x16<S>,
}

impl<S: Simd> ArgMax<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = u32x16::splat(simd, 0);
        Self { values: f32x16::splat(simd, f32::NEG_INFINITY), blocks: zero, next: zero }
    }

    #[inline(always)]
    fn push(&mut self, values: f32x16<S>) {
        self.blocks = values.simd_gt(self.values).select(self.next, self.blocks);
        self.values = self.values.max(values);
        self.next += 1;
    }

    #[inline(always)]
    fn finish(self) -> (usize, f32) {
        let best = self.values.reduce_max();
        let lane = self.values.simd_eq(best).to_bitmask().trailing_zeros() as usize % LANES;
        (self.blocks[lane] as usize * LANES + lane, best)
    }
}

/// The first pass of an SMO step. Subtracts `step * (row_i - row_j)` from the gradient, and finds
/// the largest `gradient + barrier`. The rows are read at `blocks`.
#[inline(always)]
pub(crate) fn update_and_select<S: Simd>(
    simd: S,
    blocks: &[u32],
    gradient: &mut [Block],
    barrier: &[Block],
    (row_i, row_j): (&[Block], &[Block]),
    step: f32,
) -> (usize, f32) {
    let row_j = &row_j[..row_i.len()];
    let mut best = ArgMax::new(simd);
    for ((&at, gradient), barrier) in blocks.iter().zip(gradient).zip(barrier) {
        let change = row_j[at as usize].load(simd) - row_i[at as usize].load(simd);
        let updated = change.mul_add(step, gradient.load(simd));
        updated.store_array(&mut gradient.0);
        best.push(updated + barrier.load(simd));
    }
    best.finish()
}

/// Finds the largest `gradient + barrier`.
#[inline(always)]
pub(crate) fn select<S: Simd>(simd: S, gradient: &[Block], barrier: &[Block]) -> (usize, f32) {
    let mut best = ArgMax::new(simd);
    for (gradient, barrier) in gradient.iter().zip(barrier) {
        best.push(gradient.load(simd) + barrier.load(simd));
    }
    best.finish()
}

/// The second pass of an SMO step. With gap = `top - gradient + barrier`, finds where
/// gap^2 / curvature is about largest among positive gaps.
///
/// The bits of a float are nearly its logarithm, so a subtraction stands for the division. The
/// last bits of that key then mean nothing, and carry the lane's position.
#[inline(always)]
#[allow(clippy::cast_possible_wrap, clippy::cast_sign_loss)] // Positions are far below 2^31.
pub(crate) fn select_partner<S: Simd>(
    simd: S,
    blocks: &[u32],
    gradient: &[Block],
    barrier: &[Block],
    row: &[Block],
    top: f32,
) -> usize {
    let low_bits = (blocks.len() * LANES).next_power_of_two() as i32 - 1;
    let mut positions = i32x16::from_fn(simd, |lane| lane as i32);
    let mut best = i32x16::splat(simd, i32::MIN);
    for ((&at, gradient), barrier) in blocks.iter().zip(gradient).zip(barrier) {
        let gap = (barrier.load(simd) + top - gradient.load(simd)).max(0.0);
        let curvature = f32x16::splat(simd, 1e-12) - row[at as usize].load(simd);
        let key = gap.bitcast::<i32x16<S>>() - (curvature.bitcast::<i32x16<S>>() >> 1);
        best = best.max((key & !low_bits) | positions);
        positions += LANES as i32;
    }
    (best.reduce_max() & low_bits) as usize
}

/// Finds the largest `top - gradient + barrier`.
#[inline(always)]
pub(crate) fn widest_gap<S: Simd>(simd: S, gradient: &[Block], barrier: &[Block], top: f32) -> f32 {
    let mut depth = f32x16::splat(simd, f32::NEG_INFINITY);
    for (gradient, barrier) in gradient.iter().zip(barrier) {
        depth = depth.max(barrier.load(simd) - gradient.load(simd));
    }
    top + depth.reduce_max()
}

/// Lists the lanes that can rise and lie above the least gradient that can fall, or the reverse.
#[inline(always)]
pub(crate) fn find_active<S: Simd>(
    simd: S,
    gradient: &[Block],
    (rise, fall): (&[Block], &[Block]),
    active: &mut Vec<usize>,
) {
    let mut top = f32x16::splat(simd, f32::NEG_INFINITY);
    let mut depth = top;
    for ((gradient, rise), fall) in gradient.iter().zip(rise).zip(fall) {
        top = top.max(rise.load(simd) + gradient.load(simd));
        depth = depth.max(fall.load(simd) - gradient.load(simd));
    }
    let (top, depth) = (top.reduce_max(), depth.reduce_max());
    active.clear();
    for (at, ((gradient, rise), fall)) in gradient.iter().zip(rise).zip(fall).enumerate() {
        let gradient = gradient.load(simd);
        let room = (rise.load(simd) + gradient + depth).max(fall.load(simd) - gradient + top);
        let mut lanes = room.simd_ge(0.0).to_bitmask();
        while lanes != 0 {
            active.push(at * LANES + lanes.trailing_zeros() as usize);
            lanes &= lanes - 1;
        }
    }
}

/// Adds `factor * row` to `sums` for each of `N` rows, in double precision. The rows are read at
/// `blocks`, and side by side, so that their cache misses overlap.
#[inline(always)]
pub(crate) fn accumulate<const N: usize>(
    blocks: &[u32],
    terms: [(&[Block], f64); N],
    sums: &mut [[f64; LANES]],
) {
    for (&at, sums) in blocks.iter().zip(sums) {
        let mut total = *sums;
        for (row, factor) in terms {
            let values = row[at as usize].0;
            for lane in 0..LANES {
                total[lane] += factor * f64::from(values[lane]);
            }
        }
        *sums = total;
    }
}

/// Adds `sum_j coefficient_j K_j (point_f - row_jf)^2` to each lane-wise `sums[f]`, where `kernel`
/// holds K - 1. `rows` is laid out as for [`kernel_row`], and it and `kernel` are read at `blocks`.
#[inline(always)]
pub(crate) fn add_spread<S: Simd>(
    simd: S,
    blocks: &[u32],
    (rows, kernel): (&[Block], &[Block]),
    coefficients: &[Block],
    point: &[f32],
    sums: &mut [Block],
) {
    let k = point.len();
    for (&at, coefficient) in blocks.iter().zip(coefficients) {
        let factor = (kernel[at as usize].load(simd) + 1.0) * coefficient.load(simd);
        for ((sum, row), &value) in sums.iter_mut().zip(&rows[at as usize * k..][..k]).zip(point) {
            let difference = row.load(simd) - value;
            (difference * difference).mul_add(factor, sum.load(simd)).store_array(&mut sum.0);
        }
    }
}

/// The sum of a block.
#[inline(always)]
pub(crate) fn sum<S: Simd>(simd: S, block: &Block) -> f32 {
    block.load(simd).reduce_sum()
}

/// The Manhattan distances from each of `N` points to one row.
#[inline(always)]
pub(crate) fn manhattan<S: Simd, const N: usize>(
    simd: S,
    points: [&[Block]; N],
    row: &[Block],
) -> [f32; N] {
    let points = points.map(|point| &point[..row.len()]);
    let mut sums = [f32x16::splat(simd, 0.0); N];
    for (at, block) in row.iter().enumerate() {
        let block = block.load(simd);
        for way in 0..N {
            sums[way] += (points[way][at].load(simd) - block).abs();
        }
    }
    let mut distances = [0.0; N];
    for way in 0..N {
        distances[way] = sums[way].reduce_sum();
    }
    distances
}

/// Adds `factor * |a - b|` to `sums`.
#[inline(always)]
pub(crate) fn add_differences<S: Simd>(
    simd: S,
    (a, b): (&[Block], &[Block]),
    factor: f32,
    sums: &mut [Block],
) {
    for ((a, b), sum) in a.iter().zip(b).zip(sums) {
        let difference = (a.load(simd) - b.load(simd)).abs();
        difference.mul_add(factor, sum.load(simd)).store_array(&mut sum.0);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;

    #[test]
    fn every_path_gives_the_kernel_to_single_precision() {
        let distances: Vec<f32> = (0..96).map(|at| 1e-5 * 1.17_f32.powi(at)).collect();
        let rows: Vec<_> = distances.as_chunks().0.iter().map(|&block| Block(block)).collect();
        for (name, level) in levels() {
            let mut out = vec![Block::default(); rows.len()];
            dispatch!(level, simd => kernel_row(simd, &rows, &[0.0], &mut out));
            for (at, &distance) in distances.iter().enumerate() {
                let exact = (-f64::from(distance).powi(2) * std::f64::consts::LN_2).exp_m1();
                let error = (f64::from(out.lane(at)) / exact - 1.0).abs();
                assert!(error < 3e-7, "{name} is off by {error} at {distance}");
            }
        }
    }
}
