//! ReliefF (Kononenko 1994): a feature matters if it differs more between near rows of
//! different classes than between near rows of one class. Unlike the F-score, that can see
//! features which matter only together.
//!
//! An "anchor" is a sampled row that is compared with its nearest neighbours. A neighbour of its
//! own class is a "hit", and one of another class is a "miss".

use fearless_simd::{Simd, dispatch};

use crate::Result;
use crate::error::ensure;
use crate::matrix::Columns;
use crate::parallel::{self, Poll};
use crate::simd::{self, Block, LANES, Lanes, Level};

/// The distances from this many anchors are computed in one pass over the rows.
const ANCHORS_PER_PASS: usize = 8;
/// The anchors are divided into this many tasks whatever the number of threads, so that sums are
/// always added in the same order and the result does not depend on the threads.
const TASKS: usize = 8;

/// The rows to learn from.
pub struct Relief<'a> {
    /// The whole table. Differences are taken as they are, so the columns should share a scale.
    pub x: Columns<'a>,
    /// How much each column counts in the distance between rows, above zero.
    pub scales: &'a [f64],
    /// The rows to use.
    pub rows: &'a [usize],
    /// The class of each of `rows`, counted from 0.
    pub classes: &'a [usize],
    /// How many near rows of each class are compared with an anchor.
    pub n_neighbors: usize,
    /// The maximum number of anchors. They are spread evenly over the rows of every class.
    pub n_anchors: usize,
}

/// The rows sorted by class, each stored as whole blocks.
struct Sorted {
    values: Vec<Block>,
    width: usize,
    classes: Vec<std::ops::Range<usize>>,
}

impl Sorted {
    fn row(&self, at: usize) -> &[Block] {
        &self.values[at * self.width..][..self.width]
    }
}

impl Relief<'_> {
    /// The weight of each column: the mean difference to near misses minus that to near hits.
    ///
    /// # Errors
    /// If the rows or classes do not fit the table, or on an interrupt.
    pub fn weights(&self, level: Level, n_threads: usize, poll: Poll) -> Result<Vec<f64>> {
        let n = self.rows.len();
        ensure!(n > 0 && self.x.n_columns() > 0, "ReliefF needs a row and a column");
        ensure!(self.classes.len() == n, "got {} classes for {n} rows", self.classes.len());
        ensure!(self.rows.iter().all(|&row| row < self.x.n_rows()), "a row is out of range");
        ensure!(
            self.scales.len() == self.x.n_columns() && self.scales.iter().all(|&scale| scale > 0.0),
            "ReliefF needs a scale above zero for each column"
        );
        ensure!(self.n_neighbors > 0 && self.n_anchors > 0, "ReliefF needs neighbours and anchors");

        let sorted = self.sort();
        let n_anchors = self.n_anchors.min(n);
        let anchors: Vec<_> = (0..n_anchors).map(|at| at * n / n_anchors).collect();
        let tasks: Vec<_> =
            anchors.chunks(n_anchors.div_ceil(TASKS).next_multiple_of(ANCHORS_PER_PASS)).collect();
        let sums = parallel::map(tasks.len(), &mut vec![(); n_threads], poll, |at, (), stop| {
            let mut sums = vec![Block::default(); sorted.width];
            for group in tasks[at].chunks(ANCHORS_PER_PASS) {
                stop.check()?;
                dispatch!(level, simd => self.add_anchors(simd, &sorted, group, &mut sums));
            }
            Ok(sums)
        })?;
        let total = |column| sums.iter().map(|sums| f64::from(sums.lane(column))).sum::<f64>();
        let mean = |(column, scale)| total(column) / (scale * n_anchors as f64);
        Ok(self.scales.iter().enumerate().map(mean).collect())
    }

    fn sort(&self) -> Sorted {
        let mut order: Vec<_> = (0..self.rows.len()).collect();
        order.sort_by_key(|&at| self.classes[at]);
        let width = self.x.n_columns().div_ceil(LANES);
        let mut values = vec![Block::default(); order.len() * width];
        for column in 0..self.x.n_columns() {
            let source = self.x.column(column);
            for (row, &at) in values.chunks_exact_mut(width).zip(&order) {
                row.set_lane(column, (source[self.rows[at]] * self.scales[column]) as f32);
            }
        }
        let mut end = 0;
        let classes = order.chunk_by(|&a, &b| self.classes[a] == self.classes[b]).map(|class| {
            end += class.len();
            end - class.len()..end
        });
        Sorted { values, width, classes: classes.collect() }
    }

    #[allow(clippy::inline_always)]
    #[inline(always)]
    fn add_anchors<S: Simd>(
        &self,
        simd: S,
        sorted: &Sorted,
        anchors: &[usize],
        sums: &mut [Block],
    ) {
        let n = self.rows.len();
        let points: [_; ANCHORS_PER_PASS] =
            std::array::from_fn(|slot| sorted.row(anchors[slot % anchors.len()]));
        let mut distances = Vec::with_capacity(n);
        for row in 0..n {
            distances.push(simd::manhattan(simd, points, sorted.row(row)));
        }
        let mut near: Vec<(f32, usize)> = Vec::new();
        for (slot, &anchor) in anchors.iter().enumerate() {
            let own = sorted.classes.iter().find(|class| class.contains(&anchor));
            let n_misses = n - own.map_or(0, ExactSizeIterator::len);
            for class in &sorted.classes {
                near.clear();
                for row in class.clone().filter(|&row| row != anchor) {
                    let distance = distances[row][slot];
                    if near.get(self.n_neighbors - 1).is_none_or(|last| distance < last.0) {
                        near.truncate(self.n_neighbors - 1);
                        near.insert(
                            near.partition_point(|other| other.0 <= distance),
                            (distance, row),
                        );
                    }
                }
                // Misses count by the share of their class among the other classes.
                let share =
                    if Some(class) == own { -1.0 } else { class.len() as f32 / n_misses as f32 };
                for &(_, row) in &near {
                    let pair = (points[slot], sorted.row(row));
                    simd::add_differences(simd, pair, share / near.len() as f32, sums);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_match_a_hand_computation_on_every_path() {
        // Column 0 is the class. Each row's hit differs by 1 in column 1, and its nearest miss
        // by 3 in column 0 alone.
        let values = [0.0, 0.0, 3.0, 3.0, 0.0, 1.0, 0.0, 1.0];
        let relief = Relief {
            x: Columns::new(&values, 4).unwrap(),
            scales: &[1.0, 0.5],
            rows: &[0, 1, 2, 3],
            classes: &[0, 0, 1, 1],
            n_neighbors: 1,
            n_anchors: 4,
        };
        for (name, level) in simd::levels() {
            assert_eq!(relief.weights(level, 2, &|| false).unwrap(), [3.0, -1.0], "{name}");
        }
    }
}
