//! Finding the splits of one tree.
//!
//! A histogram has, for each column and bin, the sums of the rows in that bin or a lower one. A sum
//! has `W` numbers: the gradients of the outputs, and last their mean curvature. With more outputs
//! than fit, several share a gradient. That blurs only the choice of splits, and not the leaves.

use super::{Data, Settings};
use crate::likelihood::Slopes;
use crate::simd::LANES;

pub(super) struct Grower<const W: usize> {
    n_columns: usize,
    n_bins: usize,
    /// The bins of all rows column by column, and those of the training rows row by row.
    by_column: Vec<u8>,
    by_row: Vec<u8>,
    /// What each training row adds to a sum.
    terms: Vec<[f32; W]>,
    /// The training rows that choose this tree's splits.
    drawn: Vec<u32>,
    /// One for each leaf so far.
    histograms: Vec<[f32; W]>,
    /// For each column and bin, the merit of splitting there.
    merits: Vec<f32>,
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
        let (mut by_column, mut by_row) = (Vec::with_capacity(n * k), vec![0; n_train * k]);
        for (at, column) in columns.iter().enumerate() {
            let bins = &data.bins[column * height..][..height];
            by_column.extend(rows.iter().map(|&row| bins[row]));
            for (row, &bin) in by_row.chunks_exact_mut(k).zip(&by_column[at * n..]) {
                row[at] = bin;
            }
        }
        Self {
            n_columns: k,
            n_bins: data.n_bins,
            by_column,
            by_row,
            terms: vec![[0.0; W]; n_train],
            drawn: Vec::new(),
            histograms: Vec::new(),
            merits: vec![0.0; k * data.n_bins],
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
        self.terms.fill([0.0; W]);
        let share = 1.0 / slopes.n_outputs() as f32;
        for output in 0..slopes.n_outputs() {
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
        self.histograms.resize(self.merits.len(), [0.0; W]);
        let k = self.n_columns;
        for row in self.drawn.iter().map(|&row| row as usize) {
            add_row(
                &mut self.histograms,
                self.n_bins,
                &self.by_row[row * k..][..k],
                self.terms[row],
            );
        }
        accumulate(&mut self.histograms, self.n_bins);
    }

    /// Draws about a share of the rows, and weights them to stand for all. A row's chance grows
    /// with its gradient, so those of a rare class are nearly always among them.
    #[inline(always)]
    fn draw(&mut self, share: f32, seed: u32) {
        let n = self.terms.len();
        self.drawn.clear();
        self.drawn.extend(0..n as u32);
        if share >= 1.0 {
            return;
        }
        let size = |term: &[f32; W]| term[..W - 1].iter().map(|each| each.abs()).sum::<f32>();
        let mut totals = [0.0; LANES];
        for terms in self.terms.chunks(LANES) {
            for (total, term) in totals.iter_mut().zip(terms) {
                *total += size(term);
            }
        }
        let inverse_mean = n as f32 / (totals.iter().sum::<f32>() + 1e-20);
        for (row, (term, is_drawn)) in self.terms.iter_mut().zip(&mut self.moved).enumerate() {
            let chance = (share * 0.5 * (1.0 + size(term) * inverse_mean)).min(1.0);
            *is_drawn = u32::from(uniform(seed, row as u32) < chance);
            let weight = 1.0 / chance;
            for each in term {
                *each *= weight;
            }
        }
        let mut n_drawn = 0;
        for (row, &is_drawn) in self.moved.iter().enumerate() {
            self.drawn[n_drawn] = row as u32;
            n_drawn += is_drawn as usize;
        }
        self.drawn.truncate(n_drawn);
    }

    /// Makes the best split of all leaves.
    #[inline(always)]
    pub(super) fn split(&mut self, depth: usize, settings: Settings) -> [u32; 2] {
        self.find_merits(settings.penalty);
        // After the last bin nothing goes right, so that split stands for none.
        let (mut gain, mut column, last) = (0.0, 0, self.n_bins - 1);
        for (at, merits) in self.merits.chunks_exact(self.n_bins).enumerate() {
            // Merits are not negative, so their bits are in the same order, and quicker to compare.
            let most = merits.iter().fold(0, |most, merit| merit.to_bits().max(most));
            let own = f32::from_bits(most) - merits[last];
            self.potentials[at] += f64::from(own);
            if own > gain {
                (gain, column) = (own, at);
            }
        }
        let merits = &self.merits[column * self.n_bins..][..self.n_bins];
        let is_best = |merit: &f32| gain > 0.0 && merit - merits[last] == gain;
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
    fn find_merits(&mut self, penalty: f32) {
        let (n_bins, size) = (self.n_bins, self.merits.len());
        self.merits.fill(0.0);
        for histogram in self.histograms.chunks_exact(size) {
            let columns = histogram.chunks_exact(n_bins).zip(self.merits.chunks_exact_mut(n_bins));
            for ((sums, merits), &direction) in columns.zip(&self.directions) {
                let total = sums[n_bins - 1];
                if direction != 0 {
                    add_directed_merits(merits, sums, f32::from(direction), penalty);
                    continue;
                }
                for (left, merit) in sums.iter().zip(merits) {
                    let (mut on_left, mut on_right) = (0.0, 0.0);
                    for lane in 0..W - 1 {
                        on_left += left[lane] * left[lane];
                        on_right += (total[lane] - left[lane]) * (total[lane] - left[lane]);
                    }
                    let curvatures = [left[W - 1], total[W - 1] - left[W - 1]];
                    let [left, right] = curvatures.map(|each| each.abs() + penalty);
                    *merit += (on_left * right + on_right * left) / (left * right);
                }
            }
        }
    }

    /// Only the rows on the smaller side are added up. The other side is what is left.
    #[inline(always)]
    fn divide_histograms(&mut self, depth: usize) {
        let (k, size, bit) = (self.n_columns, self.merits.len(), 1_u8 << depth);
        let leaves = &self.leaves[..self.terms.len()];
        let n_right: u32 = leaves.iter().map(|&leaf| u32::from(leaf >= bit)).sum();
        let (moves_right, mut n_moved) = (2 * n_right as usize <= leaves.len(), 0);
        for &row in &self.drawn {
            self.moved[n_moved] = row;
            n_moved += usize::from((leaves[row as usize] >= bit) == moves_right);
        }
        let n_old = self.histograms.len();
        self.histograms.resize(2 * n_old, [0.0; W]);
        let (old, new) = self.histograms.split_at_mut(n_old);
        for row in self.moved[..n_moved].iter().map(|&row| row as usize) {
            let histogram = &mut new[usize::from(leaves[row] & !bit) * size..][..size];
            add_row(histogram, self.n_bins, &self.by_row[row * k..][..k], self.terms[row]);
        }
        accumulate(new, self.n_bins);
        for (old, new) in old.as_flattened_mut().iter_mut().zip(new.as_flattened_mut()) {
            let rest = *old - *new;
            (*old, *new) = if moves_right { (rest, *new) } else { (*new, rest) };
        }
    }
}

/// Adds a leaf's merits for a column with a direction, against which a split gains nothing.
#[inline(always)]
fn add_directed_merits<const W: usize>(
    merits: &mut [f32],
    sums: &[[f32; W]],
    direction: f32,
    penalty: f32,
) {
    let total = sums[sums.len() - 1];
    let whole = total[0] * total[0] / (total[W - 1].abs() + penalty);
    for (left, merit) in sums.iter().zip(merits) {
        let (on_left, on_right) = (left[0], total[0] - left[0]);
        let left_step = -on_left / (left[W - 1].abs() + penalty);
        let right_step = -on_right / ((total[W - 1] - left[W - 1]).abs() + penalty);
        let obeys = direction * (right_step - left_step) >= 0.0;
        *merit += if obeys { -on_left * left_step - on_right * right_step } else { whole };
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
fn add_row<const W: usize>(histogram: &mut [[f32; W]], n_bins: usize, bins: &[u8], term: [f32; W]) {
    for (column, &bin) in bins.iter().enumerate() {
        let sum = &mut histogram[column * n_bins + usize::from(bin)];
        *sum = std::array::from_fn(|lane| sum[lane] + term[lane]);
    }
}

/// From the sum of each bin to that of all bins up to it.
#[inline(always)]
fn accumulate<const W: usize>(histograms: &mut [[f32; W]], n_bins: usize) {
    for column in histograms.chunks_exact_mut(n_bins) {
        let mut total = [0.0; W];
        for sum in column {
            total = std::array::from_fn(|lane| total[lane] + sum[lane]);
            *sum = total;
        }
    }
}
