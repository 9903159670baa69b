//! How C4.5 and PART choose a test and send rows down its branches (Quinlan 1993, 1996).

use super::TIE_TOLERANCE;
use super::data::{Examples, Key, Ranked, between, category};
use super::pruning::training_errors;
use super::tree::Test;
use crate::Result;
use crate::error::ensure;
use crate::parallel::Interrupt;

/// A threshold is never placed between two values that are closer than this.
const MIN_CUT_DISTANCE: f64 = 1e-5;

/// The options of C4.5 and PART.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub(super) min_leaf: f64,
    pub(super) confidence: f64,
    pub(super) deviate: f64,
}

impl Settings {
    /// `min_leaf` is the weight that two branches of a test must reach. `deviate` is the point
    /// that a standard normal variable exceeds with probability `confidence`.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn new(min_leaf: usize, confidence: f64, deviate: f64) -> Result<Self> {
        ensure!(min_leaf > 0, "min_samples_leaf must be at least 1");
        ensure!(
            confidence > 0.0 && confidence <= 0.5 && deviate.is_finite(),
            "confidence={confidence} must be above 0 and at most 0.5"
        );
        Ok(Self { min_leaf: min_leaf as f64, confidence, deviate })
    }
}

/// A row, and the part of its weight that reaches a node. "Case" is Quinlan's word.
#[derive(Debug, Clone, Copy)]
pub(super) struct Case {
    pub row: usize,
    pub weight: f64,
}

pub(super) fn weight_of(cases: &[Case]) -> f64 {
    cases.iter().map(|case| case.weight).sum()
}

/// An allowed test, with its information gain in bits and its gain ratio.
struct ScoredTest {
    test: Test,
    gain: f64,
    ratio: f64,
}

/// Chooses and applies tests. It holds what all nodes of one model share.
pub(super) struct Splitter<'a> {
    pub data: Examples<'a>,
    pub settings: Settings,
    pub stop: &'a Interrupt<'a>,
    /// None for a nominal column.
    ranked: Vec<Option<Ranked>>,
    /// Whether each column counts in the mean gain. One with many categories would inflate it.
    averaged: Vec<bool>,
    /// n log2(n), precomputed for integer n, since most weights are integers.
    table: Vec<f64>,
}

impl<'a> Splitter<'a> {
    /// Returns the splitter, and the root's cases: the rows whose weight is above zero.
    pub fn new(
        data: Examples<'a>,
        weights: &[f64],
        settings: Settings,
        stop: &'a Interrupt<'a>,
    ) -> Result<(Self, Vec<Case>)> {
        let n = data.x.n_rows();
        ensure!(weights.len() == n, "got {} weights for {n} rows", weights.len());
        let total: f64 = weights.iter().sum();
        ensure!(
            weights.iter().all(|&weight| weight >= 0.0) && total > 0.0 && total < 1e150,
            "sample_weight must not be negative, and its sum must be above 0 and below 1e150"
        );
        let cases = (0..n).map(|row| Case { row, weight: weights[row] });
        let cases = cases.filter(|case| case.weight > 0.0).collect();

        let mut ranked = Vec::new();
        for (at, &arity) in data.arities.iter().enumerate() {
            stop.check()?;
            ranked.push((arity == 0).then(|| {
                // Treat a row of zero weight as missing, so that its value is never a threshold.
                let hide = |(&value, &weight)| if weight > 0.0 { value } else { f64::NAN };
                Ranked::new(&data.x.column(at).iter().zip(weights).map(hide).collect::<Vec<_>>())
            }));
        }
        let mut averaged: Vec<_> = data
            .arities
            .iter()
            .map(|&arity| (arity as f64) < 0.3 * total - TIE_TOLERANCE)
            .collect();
        if !averaged.contains(&true) {
            averaged.fill(true);
        }
        let table = (0..=n).map(|at| at as f64 * (at.max(1) as f64).log2()).collect();
        Ok((Self { data, settings, stop, ranked, averaged, table }, cases))
    }

    /// The weight of each class.
    pub fn counts(&self, cases: &[Case]) -> Vec<f64> {
        let mut counts = vec![0.0; self.data.n_classes];
        for case in cases {
            counts[self.data.classes[case.row]] += case.weight;
        }
        counts
    }

    fn x_log_x(&self, x: f64) -> f64 {
        match category(x, self.table.len()) {
            Some(at) => self.table[at],
            None if x < TIE_TOLERANCE => 0.0,
            None => x * x.log2(),
        }
    }

    /// The entropy of some weights in bits, times their sum.
    pub fn information(&self, weights: &[f64]) -> f64 {
        let parts: f64 = weights.iter().map(|&weight| self.x_log_x(weight)).sum();
        self.x_log_x(weights.iter().sum()) - parts
    }

    /// The test of best gain ratio among those of at least average gain, or none for a leaf.
    pub fn choose(&self, cases: &[Case], counts: &[f64]) -> Result<Option<Test>> {
        let total: f64 = counts.iter().sum();
        if total < 2.0 * self.settings.min_leaf - TIE_TOLERANCE
            || training_errors(counts) < TIE_TOLERANCE
        {
            return Ok(None);
        }
        let (mut scored_tests, mut order) = (Vec::new(), Vec::with_capacity(cases.len()));
        for (column, ranked) in self.ranked.iter().enumerate() {
            self.stop.check()?;
            scored_tests.extend(match ranked {
                Some(ranked) => {
                    ranked.sort(cases.iter().map(|case| case.row), &mut order);
                    self.numeric(column, ranked, &order, cases, total)
                }
                None => self.nominal(column, cases, total),
            });
        }
        let averaged = || scored_tests.iter().filter(|scored| self.averaged[scored.test.column]);
        // With nothing to average this is NaN, which no gain reaches.
        let mean = averaged().map(|scored| scored.gain).sum::<f64>() / averaged().count() as f64;
        let (mut best, mut best_ratio) = (None, 0.0);
        for scored in &scored_tests {
            if scored.gain >= mean - 1e-3 && scored.ratio > best_ratio + TIE_TOLERANCE {
                (best, best_ratio) = (Some(scored.test), scored.ratio);
            }
        }
        Ok(best)
    }

    fn nominal(&self, column: usize, cases: &[Case], total: f64) -> Option<ScoredTest> {
        let (values, arity) = (self.data.x.column(column), self.data.arities[column]);
        let k = self.data.n_classes;
        let (mut table, mut known) = (vec![0.0; arity * k], vec![0.0; k]);
        for case in cases {
            if let Some(branch) = category(values[case.row], arity) {
                let class = self.data.classes[case.row];
                table[branch * k + class] += case.weight;
                known[class] += case.weight;
            }
        }
        let sizes: Vec<f64> = table.chunks(k).map(|counts| counts.iter().sum()).collect();
        sizes.iter().filter(|&&size| size > self.settings.min_leaf - TIE_TOLERANCE).nth(1)?;
        let after: f64 = table.chunks(k).map(|counts| self.information(counts)).sum();
        let gain = (self.information(&known) - after) / total;
        Some(self.score_test(Test { column, threshold: f64::NAN }, gain, sizes, total))
    }

    fn numeric(
        &self,
        column: usize,
        ranked: &Ranked,
        order: &[Key],
        cases: &[Case],
        total: f64,
    ) -> Option<ScoredTest> {
        let k = self.data.n_classes;
        let (mut left, mut right) = (vec![0.0; k], vec![0.0; k]);
        for case in order.iter().map(|key| cases[key.place()]) {
            right[self.data.classes[case.row]] += case.weight;
        }
        let (known, before) = (right.iter().sum::<f64>(), self.information(&right));
        let min_size =
            (0.1 * known / k as f64).min(25.0).max(self.settings.min_leaf) - TIE_TOLERANCE;

        let (mut size, mut n_cuts, mut best, mut best_gain) = (0.0, 0_u32, None, 0.0);
        for pair in order.windows(2) {
            let Case { row, weight } = cases[pair[0].place()];
            left[self.data.classes[row]] += weight;
            right[self.data.classes[row]] -= weight;
            size += weight;
            let (low, high) = (ranked.value(pair[0]), ranked.value(pair[1]));
            if low + MIN_CUT_DISTANCE < high && size > min_size && known - size > min_size {
                n_cuts += 1;
                let gain = (before - self.information(&left) - self.information(&right)) / total;
                if gain > best_gain + TIE_TOLERANCE {
                    (best, best_gain) = (Some((between(low, high), size)), gain);
                }
            }
        }
        let (middle, size) = best?;
        // The minimum description length penalty: the bits needed to say which cut was chosen.
        let gain = best_gain - f64::from(n_cuts).log2() / total;
        let seen = ranked.values.partition_point(|&value| value <= middle + rounding(middle));
        let test = Test { column, threshold: ranked.values[seen - 1] };
        (gain > TIE_TOLERANCE).then(|| self.score_test(test, gain, vec![size, known - size], total))
    }

    fn score_test(&self, test: Test, gain: f64, mut sizes: Vec<f64>, total: f64) -> ScoredTest {
        sizes.push(total - sizes.iter().sum::<f64>());
        let cost = self.information(&sizes);
        ScoredTest {
            test,
            gain,
            ratio: if cost < TIE_TOLERANCE { 0.0 } else { gain * total / cost },
        }
    }

    pub fn n_branches(&self, test: Test) -> usize {
        if test.threshold.is_nan() { self.data.arities[test.column] } else { 2 }
    }

    /// The cases of each branch. A case with a missing value goes down every branch, with its
    /// weight divided in proportion to the weights of the branches.
    pub fn partition(&self, test: Test, cases: &[Case]) -> Vec<Vec<Case>> {
        let (values, n) = (self.data.x.column(test.column), self.n_branches(test));
        let (mut branches, mut missing) = (vec![Vec::new(); n], Vec::new());
        for &case in cases {
            test.branch(values[case.row], n)
                .map_or(&mut missing, |at| &mut branches[at])
                .push(case);
        }
        if !missing.is_empty() {
            let mut shares: Vec<_> = branches.iter().map(|branch| weight_of(branch)).collect();
            super::normalise(&mut shares);
            for (branch, share) in branches.iter_mut().zip(shares).filter(|pair| pair.1 > 0.0) {
                branch.extend(
                    missing.iter().map(|&case| Case { weight: case.weight * share, ..case }),
                );
            }
        }
        branches
    }
}

/// How far a midpoint may round below a value that equals it on paper, as 0.3 does for 0.2 and
/// 0.4. It is too small to reach the upper end of any interval that can be cut.
fn rounding(middle: f64) -> f64 {
    if middle.abs() < 1e6 { 1e-9 } else { 0.0 }
}
