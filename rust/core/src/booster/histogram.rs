//! Finding the splits of one tree.
//!
//! A histogram has, for each column and bin, the sums of the rows in that bin or a lower one. A sum
//! has `W` numbers: the gradients of the outputs, and last their mean curvature. With more outputs
//! than fit, several share a gradient. That blurs only the choice of splits, and not the leaves.
//!
//! The columns go in groups, whose sums lie side by side for each bin. So one row's bins take one
//! load, and the passes over the bins fill whole vectors.

use std::array::from_fn;

use super::{Data, LEAVES, LeafSums, Settings};
use crate::likelihood::Slopes;
use crate::simd::LANES;

/// The columns of a group, and the bins whose sums fill a vector.
const GROUP: usize = 4;
const BINS_AT_ONCE: usize = LANES / GROUP;
/// A byte cannot point beyond so many bins, so a window of them needs no check of each.
const WINDOW: usize = 256;

/// The sums of one bin, for the columns of one group.
type Sums<const W: usize> = [[f32; W]; GROUP];

pub(super) struct Grower<const W: usize> {
    /// The last bin of the data, and their number rounded up to whole vectors.
    last_bin: usize,
    n_bins: usize,
    /// The bins of all rows column by column, and those of the training rows group by group.
    by_column: Vec<u8>,
    by_group: Vec<[u8; GROUP]>,
    /// What each training row adds to a sum.
    terms: Vec<[f32; W]>,
    /// The training rows that choose this tree's splits.
    drawn: Vec<u32>,
    /// By leaf, group and bin, with room for a last window.
    histograms: Vec<Sums<W>>,
    /// By group, bin and column: the merit of splitting there.
    merits: Vec<[f32; GROUP]>,
    moved: Vec<u32>,
    /// The leaf of each row.
    pub(super) leaves: Vec<u8>,
    /// Those of the data, for the job's columns.
    pub(super) directions: Vec<i8>,
    pub(super) gains: Vec<f64>,
    pub(super) potentials: Vec<f64>,
}

impl<const W: usize> Grower<W> {
    pub(super) fn new(data: Data, columns: &[usize], rows: &[usize], n_train: usize) -> Self {
        let (n, k, height) = (rows.len(), columns.len(), data.weights.len());
        let mut by_column = Vec::with_capacity(n * k);
        for column in columns {
            let bins = &data.bins[column * height..][..height];
            by_column.extend(rows.iter().map(|&row| bins[row]));
        }
        let mut by_group = Vec::with_capacity(n_train * k.div_ceil(GROUP));
        for first in (0..k).step_by(GROUP) {
            // The last column fills its group up.
            let [a, b, c, d] = from_fn(|at| &by_column[(first + at).min(k - 1) * n..][..n_train]);
            let rows = a.iter().zip(b).zip(c).zip(d);
            by_group.extend(rows.map(|(((&a, &b), &c), &d)| [a, b, c, d]));
        }
        let n_bins = data.n_bins.next_multiple_of(BINS_AT_ONCE);
        Self {
            last_bin: data.n_bins - 1,
            n_bins,
            by_column,
            by_group,
            terms: vec![[0.0; W]; n_train],
            drawn: Vec::new(),
            histograms: Vec::new(),
            merits: vec![[0.0; GROUP]; k.div_ceil(GROUP) * n_bins],
            moved: vec![0; n_train],
            leaves: vec![0; n],
            directions: columns.iter().map(|&at| data.directions[at]).collect(),
            gains: vec![0.0; k],
            potentials: vec![0.0; k],
        }
    }

    /// Starts a tree with one leaf.
    #[inline(always)]
    pub(super) fn start(&mut self, slopes: &Slopes, row_share: f32, seed: u32) {
        let share = 1.0 / slopes.n_outputs() as f32;
        let (gradients, curvatures) = slopes.of(0);
        for ((term, &gradient), curvature) in self.terms.iter_mut().zip(gradients).zip(curvatures) {
            term[0] = gradient;
            term[1..W - 1].fill(0.0);
            term[W - 1] = share * curvature;
        }
        for output in 1..slopes.n_outputs() {
            let ((gradients, curvatures), lane) = (slopes.of(output), output % (W - 1));
            for ((term, gradient), curvature) in
                self.terms.iter_mut().zip(gradients).zip(curvatures)
            {
                term[lane] += gradient;
                term[W - 1] += share * curvature;
            }
        }
        self.draw(row_share, seed);
        self.leaves.fill(0);
        self.histograms.clear();
        self.histograms.resize(self.merits.len() + WINDOW, [[0.0; W]; GROUP]);
        for (group, bins) in self.by_group.chunks_exact(self.terms.len()).enumerate() {
            let histogram = &mut self.histograms[group * self.n_bins..][..WINDOW];
            if row_share >= 1.0 {
                for (&bins, &term) in bins.iter().zip(&self.terms) {
                    add_row(histogram, bins, term);
                }
            } else {
                let terms = &self.terms[..bins.len()];
                for &row in &self.drawn {
                    add_row(histogram, bins[row as usize], terms[row as usize]);
                }
            }
        }
        accumulate(&mut self.histograms[..self.merits.len()], self.n_bins);
    }

    /// Draws about a share of the rows, and weights them to stand for all. A row's chance grows
    /// with its gradient, so those of a rare class are nearly always among them.
    #[inline(always)]
    fn draw(&mut self, share: f32, seed: u32) {
        let n = self.terms.len();
        self.drawn.extend(self.drawn.len() as u32..n as u32);
        if share >= 1.0 {
            return;
        }
        let size = |term: &[f32; W]| term[..W - 1].iter().map(|each| each.abs()).sum::<f32>();
        let mut totals = [0.0; LANES];
        let (whole, rest) = self.terms.as_chunks::<LANES>();
        for terms in whole {
            totals = from_fn(|lane| totals[lane] + size(&terms[lane]));
        }
        let total = totals.iter().sum::<f32>() + rest.iter().map(size).sum::<f32>();
        let inverse_mean = n as f32 / (total + 1e-20);
        for (row, (term, is_drawn)) in self.terms.iter_mut().zip(&mut self.moved).enumerate() {
            let chance = (share * 0.5 * (1.0 + size(term) * inverse_mean)).min(1.0);
            *is_drawn = u32::from(uniform(seed, row as u32) < chance);
            let weight = 1.0 / chance;
            for each in term {
                *each *= weight;
            }
        }
        let (drawn, mut n_drawn) = (&mut self.drawn[..n], 0);
        for (row, &is_drawn) in self.moved.iter().enumerate() {
            drawn[n_drawn] = row as u32;
            n_drawn += is_drawn as usize;
        }
        self.drawn.truncate(n_drawn);
    }

    /// Makes the best split of all leaves.
    #[inline(always)]
    pub(super) fn split(&mut self, depth: usize, settings: Settings) -> [u32; 2] {
        self.find_merits(1 << depth, settings.penalty);
        // After the last bin nothing goes right, so that split stands for none.
        let (mut gain, mut column, last) = (0.0, 0, self.last_bin);
        let groups = self.merits.chunks_exact(self.n_bins).zip(self.potentials.chunks_mut(GROUP));
        for (group, (merits, potentials)) in groups.enumerate() {
            // Merits are not negative, so their bits are in the same order, and quicker to compare.
            let most = merits
                .iter()
                .fold([0; GROUP], |most, merit| from_fn(|at| merit[at].to_bits().max(most[at])));
            for (at, potential) in potentials.iter_mut().enumerate() {
                let own = f32::from_bits(most[at]) - merits[last][at];
                *potential += f64::from(own);
                if own > gain {
                    (gain, column) = (own, group * GROUP + at);
                }
            }
        }
        let (merits, at) = (&self.merits[column / GROUP * self.n_bins..][..=last], column % GROUP);
        let is_best = |merit: &[f32; GROUP]| gain > 0.0 && merit[at] - merits[last][at] == gain;
        let bin = merits.iter().position(is_best).unwrap_or(last) as u8;
        self.gains[column] += f64::from(gain);
        let bins = &self.by_column[column * self.leaves.len()..];
        for (leaf, &own) in self.leaves.iter_mut().zip(bins) {
            *leaf |= if own > bin { 1 << depth } else { 0 };
        }
        if depth + 1 < settings.depth {
            self.divide_histograms(depth);
        }
        [column as u32, u32::from(bin)]
    }

    #[inline(always)]
    fn find_merits(&mut self, n_leaves: usize, penalty: f32) {
        let (n_bins, size) = (self.n_bins, self.merits.len());
        self.merits.fill([0.0; GROUP]);
        for histogram in self.histograms.chunks_exact(size).take(n_leaves) {
            let groups = histogram.chunks_exact(n_bins).zip(self.merits.chunks_exact_mut(n_bins));
            for ((sums, merits), directions) in groups.zip(self.directions.chunks(GROUP)) {
                if directions.iter().any(|&each| each != 0) {
                    add_directed_merits(merits, sums, directions, penalty);
                } else {
                    add_merits(merits, sums, penalty);
                }
            }
        }
    }

    /// Only the rows on the smaller side are added up. The other side is what is left.
    #[inline(always)]
    fn divide_histograms(&mut self, depth: usize) {
        let (size, bit) = (self.merits.len(), 1_u8 << depth);
        let leaves = &self.leaves[..self.terms.len()];
        let n_right: u32 = leaves.iter().map(|&leaf| u32::from(leaf >= bit)).sum();
        let (moves_right, mut n_moved) = (2 * n_right as usize <= leaves.len(), 0);
        let moved = self.moved.as_mut_slice();
        for &row in &self.drawn {
            moved[n_moved] = row;
            n_moved += usize::from((leaves[row as usize] >= bit) == moves_right);
        }
        let n_old = size << depth;
        self.histograms.resize(2 * n_old + WINDOW, [[0.0; W]; GROUP]);
        let (old, new) = self.histograms.split_at_mut(n_old);
        for (group, bins) in self.by_group.chunks_exact(leaves.len()).enumerate() {
            let (terms, new) = (&self.terms[..bins.len()], &mut new[group * self.n_bins..]);
            for row in moved[..n_moved].iter().map(|&row| row as usize) {
                let histogram = &mut new[usize::from(leaves[row] & !bit) * size..][..WINDOW];
                add_row(histogram, bins[row], terms[row]);
            }
        }
        accumulate(&mut new[..n_old], self.n_bins);
        let [old, new] = [old, new].map(|each| each.as_flattened_mut().as_flattened_mut());
        for (old, new) in old.iter_mut().zip(new) {
            let rest = *old - *new;
            (*old, *new) = if moves_right { (rest, *new) } else { (*new, rest) };
        }
    }

    /// The gradient and the curvature of each leaf of a finished tree, whose last split is given.
    /// They are right only for a single output, and if all rows were drawn.
    pub(super) fn leaf_sums(&self, depth: usize, [column, bin]: [u32; 2]) -> LeafSums {
        let (half, column, mut found) = (1 << (depth - 1), column as usize, [[0.0; 2]; LEAVES]);
        for leaf in 0..half {
            let sums = &self.histograms[leaf * self.merits.len() + column / GROUP * self.n_bins..];
            let [left, all] = [bin as usize, self.last_bin].map(|at| sums[at][column % GROUP]);
            found[leaf] = [left[0], left[W - 1].abs()];
            found[leaf + half] = [all[0] - left[0], (all[W - 1] - left[W - 1]).abs()];
        }
        found
    }
}

/// Adds one leaf's merits for one group.
#[inline(always)]
fn add_merits<const W: usize>(merits: &mut [[f32; GROUP]], sums: &[Sums<W>], penalty: f32) {
    let totals: [_; LANES] = from_fn(|lane| sums[sums.len() - 1][lane % GROUP]);
    let (sums, _) = sums.as_flattened().as_chunks::<LANES>();
    for (sums, merits) in sums.iter().zip(merits.as_flattened_mut().as_chunks_mut::<LANES>().0) {
        for at in 0..LANES {
            let (left, total, mut on_left, mut on_right) = (sums[at], totals[at], 0.0, 0.0);
            for lane in 0..W - 1 {
                on_left += left[lane] * left[lane];
                on_right += (total[lane] - left[lane]) * (total[lane] - left[lane]);
            }
            let (left, right) =
                (left[W - 1].abs() + penalty, (total[W - 1] - left[W - 1]).abs() + penalty);
            merits[at] += (on_left * right + on_right * left) / (left * right);
        }
    }
}

/// The same for a single output, where a split against its column's direction gains nothing.
#[inline(always)]
fn add_directed_merits<const W: usize>(
    merits: &mut [[f32; GROUP]],
    sums: &[Sums<W>],
    directions: &[i8],
    penalty: f32,
) {
    for (at, &direction) in directions.iter().enumerate() {
        let total = sums[sums.len() - 1][at];
        let whole = total[0] * total[0] / (total[W - 1].abs() + penalty);
        for (left, merit) in sums.iter().map(|each| each[at]).zip(&mut *merits) {
            let (on_left, on_right) = (left[0], total[0] - left[0]);
            let left_step = -on_left / (left[W - 1].abs() + penalty);
            let right_step = -on_right / ((total[W - 1] - left[W - 1]).abs() + penalty);
            let obeys = f32::from(direction) * (right_step - left_step) >= 0.0;
            merit[at] += if obeys { -on_left * left_step - on_right * right_step } else { whole };
        }
    }
}

/// From 0 to 1. Unlike a generator's draws, many of these can be computed at once.
#[inline(always)]
fn uniform(seed: u32, row: u32) -> f32 {
    let mixed = (row ^ seed).wrapping_mul(0x9E37_79B1);
    let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B);
    let mixed = (mixed ^ (mixed >> 13)).wrapping_mul(0xC2B2_AE35);
    f32::from((mixed >> 16) as u16) / 65_536.0
}

#[inline(always)]
fn add_row<const W: usize>(window: &mut [Sums<W>], bins: [u8; GROUP], term: [f32; W]) {
    for (at, bin) in bins.into_iter().enumerate() {
        // In place, or the compiler packs two lanes into an integer on their way.
        for (sum, each) in window[usize::from(bin)][at].iter_mut().zip(term) {
            *sum += each;
        }
    }
}

/// From the sum of each bin to that of all bins up to it.
#[inline(always)]
fn accumulate<const W: usize>(histograms: &mut [Sums<W>], n_bins: usize) {
    for group in histograms.chunks_exact_mut(n_bins) {
        let mut totals = [[0.0; W]; GROUP];
        for sums in group {
            for (total, sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                *total += sum;
            }
            *sums = totals;
        }
    }
}
