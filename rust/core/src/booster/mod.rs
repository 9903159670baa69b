//! A small gradient booster, on columns that were binned once.
//!
//! Its trees are oblivious: all nodes of one depth make the same split. Such a tree is a table with
//! a leaf for each combination of answers, so it is quick to grow, and plain to store. One tree
//! serves all outputs. Missing values are in the lowest bin.

// These functions take on the instruction set of their caller only when inlined into it.
#![allow(clippy::inline_always)]

mod histogram;

use fearless_simd::dispatch;
use rand::{RngExt, SeedableRng};

use self::histogram::Grower;
use crate::error::ensure;
use crate::likelihood::{Loss, Slopes};
use crate::matrix::Columns;
use crate::parallel::{self, Interrupt, Poll};
use crate::simd::Level;
use crate::{Generator, Result};

const MOST_DEPTH: usize = 7;
const LEAVES: usize = 1 << MOST_DEPTH;
/// The most that one tree moves a margin. In a leaf of a rare class the curvature is tiny, and
/// Newton's step would overshoot so far that the next trees swing back and forth.
const LONGEST_STEP: f32 = 2.0;

/// The gradient and the curvature of each leaf.
type LeafSums = [[f32; 2]; LEAVES];

/// The rows that the jobs of one call share.
#[derive(Debug, Clone, Copy)]
pub struct Data<'a> {
    /// The bin of each value, column by column.
    pub bins: &'a [u8],
    /// Every bin is below this.
    pub n_bins: usize,
    /// For each column: 1 if the margin may only rise with it, -1 if it may only fall, and else 0.
    pub directions: &'a [i8],
    /// What is minimised.
    pub loss: Loss,
    /// A column for each output.
    pub targets: Columns<'a>,
    /// Likewise, the margins before the first tree.
    pub start: Columns<'a>,
    /// One for each row.
    pub weights: &'a [f64],
}

/// How to boost.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// The splits of each tree.
    pub depth: usize,
    /// The share of a Newton step that each tree takes.
    pub rate: f32,
    /// The most trees.
    pub rounds: usize,
    /// It stops after so many trees in a row that did not lower the validation loss.
    pub patience: usize,
    /// Added to the curvature of each leaf.
    pub penalty: f32,
    /// About the share of the rows that choose a tree's splits. All rows set its leaves.
    pub row_share: f32,
}

/// One model to fit.
#[derive(Debug, Clone)]
pub struct Job {
    /// Those of the data that it may use.
    pub columns: Vec<usize>,
    /// The rows that it learns from.
    pub train: Vec<usize>,
    /// The rows that say when to stop. With none, it grows every tree.
    pub valid: Vec<usize>,
    /// For `row_share`.
    pub seed: u64,
}

/// The trees up to the least validation loss.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Model {
    /// For each tree and depth: a position in the job's columns, and the highest bin that goes left.
    pub splits: Vec<[u32; 2]>,
    /// By tree, output and leaf. Bit `d` of a leaf's number says that split `d` went right.
    pub leaves: Vec<f32>,
    /// For each column, what its splits gained.
    pub gains: Vec<f64>,
    /// For each column, what its best split would have gained, summed over all splits.
    pub potentials: Vec<f64>,
    /// Those of the validation rows, or with none of the training rows, output by output.
    pub margins: Vec<f32>,
    /// Their loss, weighted and summed.
    pub loss: f64,
}

/// Fits a model for each job. A model does not depend on the threads or on the vector path.
///
/// # Errors
/// If a job or a setting does not fit the data, or on an interrupt.
pub fn boost(
    (level, n_threads): (Level, usize),
    data: Data,
    settings: Settings,
    jobs: &[Job],
    poll: Poll,
) -> Result<Vec<Model>> {
    check(data, settings, jobs)?;
    parallel::map(jobs.len(), &mut vec![(); n_threads], poll, |at, (), stop| {
        let job = &jobs[at];
        // A bin holds a gradient for each output, and their mean curvature.
        match data.targets.n_columns() {
            1 => dispatch!(level, _simd => fit::<2>(data, settings, job, stop)),
            2..=3 => dispatch!(level, _simd => fit::<4>(data, settings, job, stop)),
            4..=7 => dispatch!(level, _simd => fit::<8>(data, settings, job, stop)),
            _ => dispatch!(level, _simd => fit::<16>(data, settings, job, stop)),
        }
    })
}

fn check(data: Data, settings: Settings, jobs: &[Job]) -> Result<()> {
    let (n_rows, n_outputs) = (data.weights.len(), data.targets.n_columns());
    ensure!(
        [data.targets, data.start]
            .iter()
            .all(|m| (m.n_rows(), m.n_columns()) == (n_rows, n_outputs))
            && n_outputs > 0,
        "each row needs a weight, and a target and a start for each output"
    );
    data.loss.check(data.targets)?;
    ensure!(data.directions.len() * n_rows == data.bins.len(), "each column needs a direction");
    ensure!(
        n_outputs == 1 || data.directions.iter().all(|&each| each == 0),
        "a direction needs a single output"
    );
    ensure!((1..=MOST_DEPTH).contains(&settings.depth), "depth must be from 1 to {MOST_DEPTH}");
    ensure!(settings.penalty > 0.0, "penalty must be above 0");
    ensure!(settings.row_share > 0.0, "row_share must be above 0");
    ensure!((1..=256).contains(&data.n_bins), "n_bins must be from 1 to 256");
    for job in jobs {
        ensure!(!job.columns.is_empty() && !job.train.is_empty(), "a job needs columns and rows");
        ensure!(job.train.iter().chain(&job.valid).all(|&at| at < n_rows), "a row is out of range");
        for &column in &job.columns {
            ensure!(column < data.bins.len() / n_rows, "X has no column {column}");
            let highest = data.bins[column * n_rows..][..n_rows].iter().copied().max();
            ensure!(usize::from(highest.unwrap_or(0)) < data.n_bins, "a bin is out of range");
        }
    }
    Ok(())
}

#[inline(always)]
fn fit<const W: usize>(
    data: Data,
    settings: Settings,
    job: &Job,
    stop: &Interrupt,
) -> Result<Model> {
    // From here on the training rows come first, and then the others.
    let rows = [job.train.as_slice(), &job.valid].concat();
    let (n, n_train, n_outputs) = (rows.len(), job.train.len(), data.targets.n_columns());
    let gather = |values: &[f64]| rows.iter().map(|&row| values[row] as f32).collect::<Vec<_>>();
    let by_output = |m: Columns| (0..n_outputs).flat_map(|at| gather(m.column(at))).collect();
    let (targets, mut margins): (Vec<_>, Vec<_>) = (by_output(data.targets), by_output(data.start));
    let weights = gather(data.weights);
    let (first_scored, patience) =
        if job.valid.is_empty() { (0, settings.rounds) } else { (n_train, settings.patience) };
    let mut slopes = Slopes::new(n, n_outputs);
    let mut grower = Grower::<W>::new(data, &job.columns, &rows, n_train);
    let mut generator = Generator::seed_from_u64(job.seed);
    let mut best = Model { loss: f64::INFINITY, ..Model::default() };
    let (mut splits, mut leaves, mut n_best) = (Vec::new(), Vec::new(), 0);

    for round in 0..=settings.rounds {
        stop.check()?;
        // With no rows to stop by, only the last loss is wanted.
        let is_scored = !job.valid.is_empty() || round == settings.rounds;
        let first = if is_scored { first_scored } else { n };
        let loss = data.loss.update(&mut slopes, &margins, &targets, &weights, first);
        if is_scored && (job.valid.is_empty() || loss < best.loss) {
            (best.loss, n_best) = (loss, round);
            best.gains.clone_from(&grower.gains);
            best.margins.clear();
            for own in margins.chunks_exact(n) {
                best.margins.extend(&own[first_scored..]);
            }
        }
        if round == settings.rounds || round >= n_best + patience.max(1) {
            break;
        }
        grower.start(&slopes, settings.row_share, generator.random());
        for depth in 0..settings.depth {
            splits.push(grower.split(depth, settings));
        }
        for (output, margins) in margins.chunks_exact_mut(n).enumerate() {
            let tree = &splits[splits.len() - settings.depth..];
            let sums = if n_outputs == 1 && settings.row_share >= 1.0 {
                grower.leaf_sums(settings.depth, tree[settings.depth - 1])
            } else {
                leaf_sums(&grower.leaves[..n_train], slopes.of(output), settings.depth)
            };
            let mut values = [0.0; LEAVES];
            for (value, [gradient, curvature]) in values[..1 << settings.depth].iter_mut().zip(sums)
            {
                let newton = -settings.rate * gradient / (curvature + settings.penalty);
                *value = newton.clamp(-LONGEST_STEP, LONGEST_STEP);
            }
            let directions = tree.iter().map(|&[at, _]| grower.directions[at as usize]);
            make_monotonic(&mut values[..1 << settings.depth], &sums, &directions);
            for (margin, &leaf) in margins.iter_mut().zip(&grower.leaves) {
                *margin += values[usize::from(leaf) % LEAVES];
            }
            leaves.extend(&values[..1 << settings.depth]);
        }
    }
    splits.truncate(n_best * settings.depth);
    leaves.truncate((n_best * n_outputs) << settings.depth);
    Ok(Model { splits, leaves, potentials: grower.potentials, ..best })
}

#[inline(always)]
fn leaf_sums(leaves: &[u8], (gradients, curvatures): (&[f32], &[f32]), depth: usize) -> LeafSums {
    /// The rows whose sums keep enough digits in single precision.
    const CHUNK: usize = 4096;
    /// Neighbouring rows add to different sums, so that none waits for the last.
    const TURNS: usize = 4;
    let mut totals = [[0.0_f64; 2]; LEAVES];
    let slopes = gradients.chunks(CHUNK).zip(curvatures.chunks(CHUNK));
    for (leaves, (gradients, curvatures)) in leaves.chunks(CHUNK).zip(slopes) {
        let mut sums = [[[0.0_f32; 2]; TURNS]; LEAVES];
        let mut add = |leaf: u8, turn: usize, gradient: f32, curvature: f32| {
            let sum = &mut sums[usize::from(leaf) % LEAVES][turn];
            *sum = [sum[0] + gradient, sum[1] + curvature];
        };
        let (whole, rest) = leaves.as_chunks::<TURNS>();
        let slopes = gradients.as_chunks::<TURNS>().0.iter().zip(curvatures.as_chunks::<TURNS>().0);
        for (leaves, (gradients, curvatures)) in whole.iter().zip(slopes) {
            for turn in 0..TURNS {
                add(leaves[turn], turn, gradients[turn], curvatures[turn]);
            }
        }
        for row in leaves.len() - rest.len()..leaves.len() {
            add(leaves[row], 0, gradients[row], curvatures[row]);
        }
        for (total, sums) in totals[..1 << depth].iter_mut().zip(&sums) {
            *total =
                [0, 1].map(|at| total[at] + f64::from(sums.iter().map(|s| s[at]).sum::<f32>()));
        }
    }
    totals.map(|total| total.map(|each| each as f32))
}

/// Moves the leaves until no split's direction is broken between two that only it tells apart.
fn make_monotonic(
    values: &mut [f32],
    sums: &LeafSums,
    directions: &(impl Iterator<Item = i8> + Clone),
) {
    /// How often the leaves that are out of order take their weighted mean.
    const SWEEPS: usize = 8;
    for sweep in 0..=SWEEPS {
        for (depth, direction) in directions.clone().enumerate().filter(|&(_, each)| each != 0) {
            for left in (0..values.len()).filter(|leaf| leaf & (1 << depth) == 0) {
                let right = left | (1 << depth);
                let (low, high) = if direction > 0 { (left, right) } else { (right, left) };
                if values[low] <= values[high] {
                    continue;
                }
                // Means only come near the order, so the last sweep raises the high leaf alone.
                // That keeps the order of the splits that it has passed.
                if sweep < SWEEPS {
                    let [own, other] = [low, high].map(|leaf| sums[leaf][1] + 1e-6);
                    values[low] += (values[high] - values[low]) * other / (own + other);
                }
                values[high] = values[low];
            }
        }
    }
}

/// The sum of some trees for each row of `x`, output by output.
///
/// A split is a column and a threshold, above which a value goes right. NaN goes left.
///
/// # Errors
/// If the trees are not whole or do not fit `x`.
pub fn predict(
    level: Level,
    x: Columns,
    splits: &[(usize, f64)],
    leaves: &[f32],
    (depth, n_outputs): (usize, usize),
) -> Result<Vec<f64>> {
    ensure!((1..=MOST_DEPTH).contains(&depth), "depth must be from 1 to {MOST_DEPTH}");
    ensure!(
        n_outputs > 0 && leaves.len() * depth == (splits.len() * n_outputs) << depth,
        "the trees' leaves do not match their splits"
    );
    ensure!(splits.iter().all(|&(at, _)| at < x.n_columns()), "a split's column is out of range");
    if x.n_rows() == 1 {
        return Ok(predict_one(x, splits, leaves, (depth, n_outputs)));
    }
    Ok(dispatch!(level, _simd => predict_many(x, splits, leaves, (depth, n_outputs))))
}

#[inline(always)]
fn predict_many(
    x: Columns,
    splits: &[(usize, f64)],
    leaves: &[f32],
    (depth, n_outputs): (usize, usize),
) -> Vec<f64> {
    /// So many rows of every column stay in the cache while the trees pass.
    const CHUNK: usize = 256;
    let (n, mut found) = (x.n_rows(), [0_u64; CHUNK]);
    let mut sums = vec![0.0; n * n_outputs];
    for first in (0..n).step_by(CHUNK) {
        let found = &mut found[..CHUNK.min(n - first)];
        for (tree, leaves) in splits.chunks_exact(depth).zip(leaves.chunks(n_outputs << depth)) {
            found.fill(0);
            for (bit, &(column, threshold)) in tree.iter().enumerate() {
                for (leaf, &value) in found.iter_mut().zip(&x.column(column)[first..]) {
                    *leaf |= u64::from(value > threshold) << bit;
                }
            }
            for (sums, values) in sums.chunks_exact_mut(n).zip(leaves.chunks(1 << depth)) {
                for (sum, &leaf) in sums[first..].iter_mut().zip(&*found) {
                    *sum += f64::from(values[leaf as usize]);
                }
            }
        }
    }
    sums
}

/// The same sums for a single row, without the cost of starting a loop over the rows at each split.
fn predict_one(
    x: Columns,
    splits: &[(usize, f64)],
    leaves: &[f32],
    (depth, n_outputs): (usize, usize),
) -> Vec<f64> {
    let row: Vec<_> = (0..x.n_columns()).map(|at| x.column(at)[0]).collect();
    let mut sums = vec![0.0; n_outputs];
    for (tree, leaves) in splits.chunks_exact(depth).zip(leaves.chunks_exact(n_outputs << depth)) {
        let goes_right = tree.iter().rev().map(|&(column, threshold)| row[column] > threshold);
        let leaf = goes_right.fold(0, |leaf, bit| 2 * leaf + usize::from(bit));
        for (output, sum) in sums.iter_mut().enumerate() {
            *sum += f64::from(leaves[(output << depth) + leaf]);
        }
    }
    sums
}
