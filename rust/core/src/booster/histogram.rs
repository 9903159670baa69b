//! Finding the splits of one tree.
//!
//! A histogram has, for each column and bin, the sums of the rows in that bin or a lower one. A sum
//! has `W` numbers: the gradients of the outputs, and last their mean curvature. With more outputs
//! than fit, several share a gradient. That blurs only the choice of splits, and not the leaves.

use super::loss::Slopes;
use super::{Data, Settings};

pub(super) struct Grower<const W: usize> {
    n_columns: usize,
    n_bins: usize,
    /// The bins of all rows column by column, and those of the training rows row by row.
    by_column: Vec<u8>,
    by_row: Vec<u8>,
    /// What each training row adds to a sum.
    terms: Vec<[f32; W]>,
    /// One for each leaf so far.
    histograms: Vec<[f32; W]>,
    /// For each column and bin, the merit of splitting there.
    merits: Vec<f32>,
    moved: Vec<u32>,
    /// The leaf of each row.
    pub(super) leaves: Vec<u8>,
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
            histograms: Vec::new(),
            merits: vec![0.0; k * data.n_bins],
            moved: vec![0; n_train],
            leaves: vec![0; n],
            gains: vec![0.0; k],
            potentials: vec![0.0; k],
        }
    }

    /// Starts a tree with one leaf.
    #[inline(always)]
    pub(super) fn start(&mut self, slopes: &Slopes) {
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
        self.leaves.fill(0);
        self.histograms.clear();
        self.histograms.resize(self.merits.len(), [0.0; W]);
        for (bins, term) in self.by_row.chunks_exact(self.n_columns).zip(&self.terms) {
            add_row(&mut self.histograms, self.n_bins, bins, *term);
        }
        accumulate(&mut self.histograms, self.n_bins);
    }

    /// Makes the best split of all leaves. `may_use` is asked once for each column.
    #[inline(always)]
    pub(super) fn split(
        &mut self,
        depth: usize,
        settings: Settings,
        mut may_use: impl FnMut() -> bool,
    ) -> [u32; 2] {
        self.find_merits(settings.penalty);
        // After the last bin nothing goes right, so that split stands for none.
        let (mut gain, mut column, last) = (0.0, 0, self.n_bins - 1);
        for (at, merits) in self.merits.chunks_exact(self.n_bins).enumerate() {
            // Merits are not negative, so their bits are in the same order, and quicker to compare.
            let most = merits.iter().fold(0, |most, merit| merit.to_bits().max(most));
            let own = f32::from_bits(most) - merits[last];
            self.potentials[at] += f64::from(own);
            if may_use() && own > gain {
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
            for (sums, merits) in columns {
                let total = sums[n_bins - 1];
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
        for (row, &leaf) in leaves.iter().enumerate() {
            self.moved[n_moved] = row as u32;
            n_moved += usize::from((leaf >= bit) == moves_right);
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
