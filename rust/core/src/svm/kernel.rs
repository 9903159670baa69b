//! The RBF kernel, computed row by row on demand and cached within a memory budget.
//!
//! It holds K - 1. The coefficients of a machine sum to zero, so the shift changes no decision
//! value, and single precision then keeps its digits when gamma is tiny and K is almost 1.

use fearless_simd::Simd;

use super::arena::Arena;
use crate::Result;
use crate::error::ensure;
use crate::matrix::Columns;
use crate::parallel::Interrupt;
use crate::simd::{self, Block, LANES};

const ABSENT: usize = usize::MAX;
/// How many rows can be in use at once.
const PINNED: usize = 4;
/// From this size on, the points no longer fit in the processor's caches. Computing one kernel row
/// reads them all, and so mostly waits for memory.
const LARGE_POINTS_BYTES: usize = 8 << 20;

/// A kernel matrix. Its buffers are reused from one candidate to the next.
#[derive(Default)]
pub(super) struct Kernel {
    /// The features, scaled so that K = 2^-distance^2: `n_features` blocks for every 16 rows.
    points: Vec<Block>,
    n_features: usize,
    /// The blocks in a kernel row.
    width: usize,
    cache: Arena,
    capacity: usize,
    slot_of: Vec<usize>,
    /// The row in each slot, and whether it was used since the clock hand last passed.
    slots: Vec<(usize, bool)>,
    hand: usize,
    /// The slots handed out last. Their rows may still be in use, so they are not evicted.
    latest: [usize; PINNED],
    point: Vec<f32>,
}

impl Kernel {
    /// Starts over on some columns of `x`, with its rows in `order`.
    pub fn load(
        &mut self,
        x: Columns,
        (order, columns): (&[usize], &[usize]),
        gamma: f64,
        budget: usize,
    ) -> Result<()> {
        self.reset(order.len(), columns.len(), budget)?;
        let scale = (gamma * std::f64::consts::LOG2_E).sqrt();
        for (feature, &column) in columns.iter().enumerate() {
            let values = x.column(column);
            // Centred in double precision, so that a large offset costs no digits.
            let centre = order.iter().map(|&row| values[row]).sum::<f64>() / order.len() as f64;
            let mut finite = true;
            for (rows, blocks) in order.chunks(LANES).zip(self.points.chunks_mut(columns.len())) {
                for (lane, &row) in blocks[feature].0.iter_mut().zip(rows) {
                    *lane = ((values[row] - centre) * scale) as f32;
                    finite &= lane.is_finite();
                }
            }
            ensure!(
                finite,
                "column {column} is not finite, or too large at gamma={gamma}: scale it"
            );
        }
        Ok(())
    }

    /// Starts over on some rows of another kernel, and gives the same values for them.
    pub fn load_part(&mut self, whole: &Self, rows: &[usize], budget: usize) -> Result<()> {
        let k = whole.n_features;
        self.reset(rows.len(), k, budget)?;
        for (at, &row) in rows.iter().enumerate() {
            let source = &whole.points[row / LANES * k..][..k];
            for (block, source) in self.points[at / LANES * k..].iter_mut().zip(source) {
                block.0[at % LANES] = source.0[row % LANES];
            }
        }
        Ok(())
    }

    pub fn n_features(&self) -> usize {
        self.n_features
    }

    fn reset(&mut self, n_rows: usize, n_features: usize, budget: usize) -> Result<()> {
        self.n_features = n_features;
        self.width = n_rows.div_ceil(LANES);
        self.points.clear();
        self.points.resize(self.width * n_features, Block::default());
        let affordable = budget / (self.width * size_of::<Block>());
        self.capacity = affordable.clamp(PINNED + 1, self.width * LANES);
        self.slot_of.clear();
        self.slot_of.resize(n_rows, ABSENT);
        self.slots.clear();
        self.hand = 0;
        self.cache.reserve(self.capacity * self.width)
    }

    /// If the points are large and the whole kernel fits in the cache, computes it now, tile by
    /// tile. It is symmetric, so half of the tiles are copies.
    #[inline(always)]
    pub fn fill_if_large<S: Simd>(&mut self, simd: S, interrupt: &Interrupt) -> Result<()> {
        let (k, width) = (self.n_features, self.width);
        let large = size_of_val(&self.points[..]) >= LARGE_POINTS_BYTES;
        if !large || self.capacity < width * LANES || !self.slots.is_empty() {
            return Ok(());
        }
        let cache = self.cache.blocks_mut();
        for (a, points) in self.points.chunks_exact(k).enumerate() {
            interrupt.check()?;
            for (b, rows) in self.points.chunks_exact(k).enumerate().take(a + 1) {
                let tile = simd::kernel_tile(simd, points, rows);
                for lane in 0..LANES {
                    cache[(a * LANES + lane) * width + b] = tile[lane];
                    cache[(b * LANES + lane) * width + a] = Block(tile.map(|row| row.0[lane]));
                }
            }
        }
        for (row, slot) in self.slot_of.iter_mut().enumerate() {
            *slot = row;
            self.slots.push((row, true));
        }
        Ok(())
    }

    /// Makes sure that `row` is cached, and gives its slot. The slot stays good through the next
    /// three calls too.
    #[inline(always)]
    pub fn fetch<S: Simd>(&mut self, simd: S, row: usize) -> usize {
        if self.slot_of[row] == ABSENT {
            let slot = self.claim_slot(row);
            self.read_point(row);
            let out = &mut self.cache.blocks_mut()[slot * self.width..][..self.width];
            simd::kernel_row(simd, &self.points, &self.point, out);
        }
        let slot = self.slot_of[row];
        self.latest = [slot, self.latest[0], self.latest[1], self.latest[2]];
        self.slots[slot].1 = true;
        slot
    }

    /// Adds `factor * row` to `sums` at `blocks`, for each `(row, factor)`.
    #[inline(always)]
    pub fn add_rows<S: Simd>(
        &mut self,
        simd: S,
        terms: &[(usize, f64)],
        blocks: &[u32],
        sums: &mut [[f64; LANES]],
    ) {
        for terms in terms.chunks(PINNED) {
            // A short group is filled up with its first row, at a factor of zero.
            let mut group = [(0, 0.0); PINNED];
            for (at, entry) in group.iter_mut().enumerate() {
                let (row, factor) = terms.get(at).copied().unwrap_or((terms[0].0, 0.0));
                *entry = (self.fetch(simd, row), factor);
            }
            simd::accumulate(blocks, group.map(|(slot, factor)| (self.row(slot), factor)), sums);
        }
    }

    #[inline(always)]
    pub fn row(&self, slot: usize) -> &[Block] {
        &self.cache.blocks()[slot * self.width..][..self.width]
    }

    /// Adds, for each feature f, `sum_j coefficient_j K(row, j) (x_row,f - x_jf)^2`.
    #[inline(always)]
    pub fn add_spread<S: Simd>(
        &mut self,
        simd: S,
        row: usize,
        (blocks, coefficients): (&[u32], &[Block]),
        sums: &mut [Block],
    ) {
        let slot = self.fetch(simd, row);
        self.read_point(row);
        let rows = (&self.points[..], self.row(slot));
        simd::add_spread(simd, blocks, rows, coefficients, &self.point, sums);
    }

    fn read_point(&mut self, row: usize) {
        let blocks = &self.points[row / LANES * self.n_features..][..self.n_features];
        self.point.clear();
        self.point.extend(blocks.iter().map(|block| block.0[row % LANES]));
    }

    /// Gives `row` a free slot, or else one that has not been used lately (the clock rule).
    fn claim_slot(&mut self, row: usize) -> usize {
        let slot = if self.slots.len() < self.capacity {
            self.slots.push((row, true));
            self.slots.len() - 1
        } else {
            loop {
                self.hand = (self.hand + 1) % self.capacity;
                let used = std::mem::take(&mut self.slots[self.hand].1);
                if !used && !self.latest.contains(&self.hand) {
                    break;
                }
            }
            let evicted = std::mem::replace(&mut self.slots[self.hand].0, row);
            self.slot_of[evicted] = ABSENT;
            self.hand
        };
        self.slot_of[row] = slot;
        slot
    }
}
