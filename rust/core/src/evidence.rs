//! How well some columns explain a target: the evidence (marginal likelihood) of a Gaussian
//! process with an RBF kernel, and what each other column would add to it.
//!
//! With K the kernel, A = K + 1 + noise, and s = trace(Y' A^-1 Y), the loss is
//! log(s / n) / 2 + log det(A) / 2n. It is the mean log loss of predicting each row from the rows
//! before it, so it needs no folds, and one Cholesky factor serves every class.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::prelude::IntoConst;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use fearless_simd::dispatch;

use crate::error::ensure;
use crate::matrix::Columns;
use crate::parallel::{self, Interrupt, Poll};
use crate::simd::{self, Block, LANES, Level};
use crate::{Error, Result};

/// The gains of this many columns come from one matrix product.
const CHUNK: usize = 128;

/// Rows that are modelled together. The cost is cubic in their number, so a large table is cut
/// into several parts, which count as independent.
#[derive(Debug, Clone)]
pub struct Part {
    rows: Vec<usize>,
    targets: Mat<f32>,
    weights: Vec<f64>,
}

impl Part {
    /// Some rows of a table, with their centred targets and weights.
    ///
    /// # Errors
    /// If the lengths differ, or a weight is not above zero.
    pub fn new(rows: Vec<usize>, targets: Columns, weights: Vec<f64>) -> Result<Self> {
        let n = rows.len();
        ensure!(targets.n_rows() == n && weights.len() == n, "each row needs a target and weight");
        ensure!(weights.iter().all(|&weight| weight > 0.0), "weights must be above zero");
        let targets = Mat::from_fn(n, targets.n_columns(), |i, j| targets.column(j)[i] as f32);
        Ok(Self { rows, targets, weights })
    }
}

/// One kernel to evaluate.
#[derive(Debug, Clone)]
pub struct Trial {
    /// The columns that the kernel sees.
    pub columns: Vec<usize>,
    /// For each, the factor on its squared differences.
    pub gammas: Vec<f64>,
    /// The variance of the noise on a row of weight 1, where that of the signal is 1.
    pub noise: f64,
    /// The columns whose gains are wanted. They may be among `columns`.
    pub probes: Vec<usize>,
}

/// What a trial found.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outcome {
    /// The mean over rows and targets. Lower is better.
    pub loss: f64,
    /// Row by row, each target as predicted from the earlier rows of its part.
    pub predictions: Vec<f64>,
    /// For each probe, how fast the loss falls as its gamma rises.
    pub gains: Vec<f64>,
}

/// Threads' buffers, kept from one batch to the next.
pub struct Engine {
    level: Level,
    workspaces: Vec<Workspace>,
}

impl Engine {
    /// An engine with this many threads.
    pub fn new(level: Level, n_threads: usize) -> Self {
        let workspaces = std::iter::repeat_with(Workspace::default).take(n_threads).collect();
        Self { level, workspaces }
    }

    /// Evaluates each trial on all parts. An outcome does not depend on the threads.
    ///
    /// # Errors
    /// If the parts do not fit `x`, or on an interrupt. A bad trial fails by itself.
    pub fn evaluate(
        &mut self,
        x: Columns,
        parts: &[Part],
        trials: &[Trial],
        poll: Poll,
    ) -> Result<Vec<Result<Outcome>>> {
        let mut rows = parts.iter().flat_map(|part| &part.rows);
        let n_rows = rows.clone().count();
        ensure!(n_rows > 0 && rows.all(|&row| row < x.n_rows()), "a row is out of range");
        let (level, n_tasks) = (self.level, trials.len() * parts.len());
        let found = parallel::map(n_tasks, &mut self.workspaces, poll, |at, workspace, stop| {
            let (trial, part) = (&trials[at / parts.len()], &parts[at % parts.len()]);
            Ok(trial.check(x).and_then(|()| workspace.run(level, x, part, trial, stop)))
        })?;
        let join = |(trial, found): (&Trial, &[Result<Outcome>])| {
            let mut total = Outcome { gains: vec![0.0; trial.probes.len()], ..Outcome::default() };
            for (part, outcome) in parts.iter().zip(found) {
                let outcome = outcome.as_ref().map_err(Error::clone)?;
                let share = part.rows.len() as f64 / n_rows as f64;
                total.loss += share * outcome.loss;
                total.predictions.extend(&outcome.predictions);
                for (sum, gain) in total.gains.iter_mut().zip(&outcome.gains) {
                    *sum += share * gain;
                }
            }
            Ok(total)
        };
        Ok(trials.iter().zip(found.chunks(parts.len())).map(join).collect())
    }
}

impl Trial {
    fn check(&self, x: Columns) -> Result<()> {
        ensure!(self.noise > 0.0, "noise={} must be above 0", self.noise);
        ensure!(
            self.gammas.len() == self.columns.len()
                && self.gammas.iter().all(|gamma| gamma.is_finite() && *gamma >= 0.0),
            "each column needs a gamma that is finite and not negative"
        );
        for &column in self.columns.iter().chain(&self.probes) {
            ensure!(column < x.n_columns(), "X has no column {column}");
        }
        Ok(())
    }
}

/// A square matrix whose columns start on whole blocks. Only its lower triangle is used.
#[derive(Default)]
struct Square {
    blocks: Vec<Block>,
    n: usize,
}

impl Square {
    fn resize(&mut self, n: usize) {
        self.n = n;
        // It never shrinks, so that parts of two sizes do not clear memory in turn.
        self.blocks.resize(self.blocks.len().max(n * self.height()), Block::default());
    }

    /// The blocks of one column. An odd number keeps columns from sharing cache sets.
    fn height(&self) -> usize {
        self.n.div_ceil(LANES) | 1
    }

    /// Column `j`, from the diagonal down.
    fn below(&mut self, j: usize) -> &mut [f32] {
        let (n, start) = (self.n, j * self.height() * LANES);
        &mut bytemuck::cast_slice_mut(&mut self.blocks)[start + j..start + n]
    }

    fn view(&mut self) -> MatMut<'_, f32> {
        let (n, stride) = (self.n, self.height() * LANES);
        let values = &mut bytemuck::cast_slice_mut(&mut self.blocks)[..n * stride];
        MatMut::from_column_major_slice_mut(values, stride, n).subrows_mut(0, n)
    }
}

#[derive(Default)]
struct Workspace {
    /// The scaled columns, laid out for [`simd::kernel_row`].
    points: Vec<Block>,
    /// K - 1.
    kernel: Square,
    /// A, then its Cholesky factor L, and for the gains W.
    factor: Square,
    /// L^-1.
    inverse: Square,
}

impl Workspace {
    fn run(
        &mut self,
        level: Level,
        x: Columns,
        part: &Part,
        trial: &Trial,
        stop: &Interrupt,
    ) -> Result<Outcome> {
        let n = part.rows.len();
        self.fill_kernel(level, x, &part.rows, trial);
        self.factorise(part, trial.noise)?;
        let factor = self.factor.view().into_const();
        let mut solved = part.targets.clone();
        solve_lower_triangular_in_place(factor, solved.as_mut(), Par::Seq);

        // A target that is zero throughout leaves nothing to explain.
        let s = f64::from(solved.squared_norm_l2()).max(1e-20);
        let log_diagonal: f64 = (0..n).map(|i| f64::from(factor[(i, i)]).ln()).sum();
        let loss = (s / n as f64).ln() / 2.0 + log_diagonal / n as f64;
        let predictions = (0..n)
            .flat_map(|i| (0..solved.ncols()).map(move |j| (i, j)))
            .map(|(i, j)| f64::from(part.targets[(i, j)] - solved[(i, j)] * factor[(i, i)]))
            .collect();
        let mut gains = Vec::with_capacity(trial.probes.len());
        if !trial.probes.is_empty() {
            solve_upper_triangular_in_place(factor.transpose(), solved.as_mut(), Par::Seq);
            let totals = self.weigh_pairs(solved.as_ref(), s);
            for probes in trial.probes.chunks(CHUNK) {
                stop.check()?;
                self.add_gains(x, &part.rows, probes, &totals, &mut gains);
            }
        }
        Ok(Outcome { loss, predictions, gains })
    }

    fn fill_kernel(&mut self, level: Level, x: Columns, rows: &[usize], trial: &Trial) {
        let (n, k) = (rows.len(), trial.columns.len());
        let n_blocks = n.div_ceil(LANES);
        self.kernel.resize(n);
        if k == 0 {
            self.kernel.blocks.fill(Block::default());
            return;
        }
        self.points.clear();
        self.points.resize(n_blocks * k, Block::default());
        for (at, (&column, gamma)) in trial.columns.iter().zip(&trial.gammas).enumerate() {
            // The vector loop computes powers of two.
            let (values, scale) = (x.column(column), (gamma * std::f64::consts::LOG2_E).sqrt());
            for (i, &row) in rows.iter().enumerate() {
                self.points[i / LANES * k + at].0[i % LANES] =
                    ((values[row] - values[rows[0]]) * scale) as f32;
            }
        }
        let (height, mut point) = (self.kernel.height(), vec![0.0; k]);
        dispatch!(level, simd => for j in 0..n {
            let points = &self.points[j / LANES * k..];
            for (value, block) in point.iter_mut().zip(points) {
                *value = block.0[j % LANES];
            }
            let out = &mut self.kernel.blocks[j * height..][j / LANES..n_blocks];
            simd::kernel_row(simd, points, &point, out);
        });
    }

    fn factorise(&mut self, part: &Part, noise: f64) -> Result<()> {
        let n = part.rows.len();
        self.factor.resize(n);
        for (j, weight) in part.weights.iter().enumerate() {
            let column = self.factor.below(j);
            for (out, value) in column.iter_mut().zip(self.kernel.below(j)) {
                *out = *value + 2.0;
            }
            column[0] += (noise / weight) as f32;
        }
        let scratch =
            llt::factor::cholesky_in_place_scratch::<f32>(n, Par::Seq, faer::Spec::default());
        llt::factor::cholesky_in_place(
            self.factor.view(),
            llt::factor::LltRegularization::default(),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            faer::Spec::default(),
        )
        .map_err(|_| {
            Error::Invalid(format!("the kernel has no Cholesky factor at noise={noise}"))
        })?;
        Ok(())
    }

    /// Replaces the factor by W = (A^-1 / n - a a' / s) * K, elementwise, where a = A^-1 Y.
    /// Gives the sum of each row of W, without the diagonal.
    fn weigh_pairs(&mut self, a: MatRef<f32>, s: f64) -> Vec<f32> {
        use BlockStructure::{Rectangular, TriangularLower as Lower, TriangularUpper as Upper};
        let n = self.factor.n;
        self.inverse.resize(n);
        let factor = self.factor.view().into_const();
        faer::linalg::triangular_inverse::invert_lower_triangular(
            self.inverse.view(),
            factor,
            Par::Seq,
        );
        let (inverse, at) = (self.inverse.view().into_const(), a.transpose());
        let (w, share) = (self.factor.view(), 1.0 / n as f32);
        matmul(
            w,
            Lower,
            Accum::Replace,
            inverse.transpose(),
            Upper,
            inverse,
            Lower,
            share,
            Par::Seq,
        );
        let (w, share) = (self.factor.view(), (-1.0 / s) as f32);
        matmul(w, Lower, Accum::Add, a, Rectangular, at, Rectangular, share, Par::Seq);

        let mut totals = vec![0.0; n];
        for j in 0..n {
            let pairs = self.factor.below(j).iter_mut().zip(self.kernel.below(j));
            for ((w, kernel), total) in pairs.zip(&mut totals[j..]).skip(1) {
                *w *= *kernel + 1.0;
                *total += *w;
            }
            totals[j] += faer::ColRef::from_slice(&self.factor.below(j)[1..]).sum();
        }
        totals
    }

    /// The gain of a column x is the sum over pairs of rows of `W (x_a - x_b)^2`.
    fn add_gains(
        &mut self,
        x: Columns,
        rows: &[usize],
        probes: &[usize],
        totals: &[f32],
        gains: &mut Vec<f64>,
    ) {
        use BlockStructure::{Rectangular, StrictTriangularLower as Lower};
        let mut values = Mat::<f32>::zeros(rows.len(), probes.len());
        for (j, &probe) in probes.iter().enumerate() {
            let column = x.column(probe);
            for (value, &row) in values.col_as_slice_mut(j).iter_mut().zip(rows) {
                *value = (column[row] - column[rows[0]]) as f32;
            }
        }
        let mut product = Mat::<f32>::zeros(rows.len(), probes.len());
        let w = self.factor.view().into_const();
        matmul(
            &mut product,
            Rectangular,
            Accum::Replace,
            w,
            Lower,
            &values,
            Rectangular,
            1.0,
            Par::Seq,
        );
        gains.extend((0..probes.len()).map(|j| {
            let terms = values.col_as_slice(j).iter().zip(product.col_as_slice(j)).zip(totals);
            terms.map(|((x, wx), total)| f64::from(x * (x * total - 2.0 * wx))).sum::<f64>()
        }));
    }
}
