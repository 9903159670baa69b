//! The linear models of M5': least squares, then dropping terms by Akaike's criterion.

use super::first_largest;
use crate::Result;
use crate::matrix::Columns;
use crate::parallel::Interrupt;

/// Added to the diagonal of the correlations, since class probabilities are collinear.
const RIDGE: f64 = 1e-8;
/// A standardised coefficient above this is a sign of collinear columns.
const COLLINEAR: f64 = 1.5;

#[derive(Debug, Clone, Default)]
pub(super) struct Linear {
    pub intercept: f64,
    /// Columns and their coefficients.
    pub terms: Vec<(usize, f64)>,
}

impl Linear {
    /// Fits `y` on some columns, over some rows.
    pub fn fit(
        x: Columns,
        y: &[f64],
        rows: &[usize],
        columns: &[usize],
        stop: &Interrupt,
    ) -> Result<Self> {
        let target = Standardised::new(y, rows);
        if target.norm == 0.0 {
            return Ok(Self { intercept: target.mean, terms: vec![] });
        }
        let inputs = columns.iter().map(|&at| (at, Standardised::new(x.column(at), rows)));
        let inputs: Vec<_> = inputs.filter(|(_, input)| input.norm > 0.0).collect();
        let mut system = NormalEquations { between_inputs: vec![], with_target: vec![] };
        for (at, (_, input)) in inputs.iter().enumerate() {
            stop.check()?;
            system
                .between_inputs
                .push(inputs[..at].iter().map(|(_, other)| input.dot(other)).collect());
            system.with_target.push(input.dot(&target));
        }

        let mut fit = system.solve((0..inputs.len()).collect());
        while fit.magnitudes().iter().any(|&size| size > COLLINEAR) {
            stop.check()?;
            fit = system.solve(fit.without(first_largest(&fit.magnitudes())));
        }
        // Akaike's criterion, in the form of Mallows: errors count relative to the full model's.
        let (full, degrees_of_freedom) =
            (fit.error, rows.len() as f64 - fit.kept.len() as f64 - 1.0);
        let criterion =
            |fit: &Fit| fit.error / full * degrees_of_freedom + 2.0 * fit.kept.len() as f64;
        while !fit.kept.is_empty() {
            stop.check()?;
            let smallness: Vec<_> = fit.magnitudes().iter().map(|size| -size).collect();
            let smaller = system.solve(fit.without(first_largest(&smallness)));
            if criterion(&smaller) >= criterion(&fit) {
                break;
            }
            fit = smaller;
        }

        let mut model = Self { intercept: target.mean, terms: vec![] };
        for (&at, coefficient) in fit.kept.iter().zip(fit.coefficients) {
            let (column, input) = &inputs[at];
            let slope = coefficient * target.norm / input.norm;
            model.intercept -= slope * input.mean;
            model.terms.push((*column, slope));
        }
        Ok(model)
    }

    pub fn predict(&self, x: Columns, row: usize) -> f64 {
        self.terms.iter().fold(self.intercept, |sum, &(at, slope)| sum + slope * x.column(at)[row])
    }
}

/// Some rows of a column, centred and scaled to length 1. `norm` is 0 if they are constant or
/// overflow.
struct Standardised {
    values: Vec<f64>,
    mean: f64,
    norm: f64,
}

impl Standardised {
    fn new(column: &[f64], rows: &[usize]) -> Self {
        // Subtracting the first value makes a constant column exactly zero. The mean might not.
        let origin = column[rows[0]];
        let mut values: Vec<_> = rows.iter().map(|&row| column[row] - origin).collect();
        let shift = values.iter().sum::<f64>() / rows.len() as f64;
        let norm = values.iter().map(|value| (value - shift).powi(2)).sum::<f64>().sqrt();
        for value in &mut values {
            *value = (*value - shift) / norm;
        }
        Self { values, mean: origin + shift, norm: if norm.is_finite() { norm } else { 0.0 } }
    }

    fn dot(&self, other: &Self) -> f64 {
        dot(&self.values, &other.values)
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The normal equations, as correlations.
struct NormalEquations {
    /// Below the diagonal only.
    between_inputs: Vec<Vec<f64>>,
    with_target: Vec<f64>,
}

struct Fit {
    /// The inputs in use, ascending.
    kept: Vec<usize>,
    coefficients: Vec<f64>,
    /// The share of the target's variance that is left.
    error: f64,
}

impl Fit {
    fn magnitudes(&self) -> Vec<f64> {
        self.coefficients.iter().map(|coefficient| coefficient.abs()).collect()
    }

    fn without(&self, at: usize) -> Vec<usize> {
        [&self.kept[..at], &self.kept[at + 1..]].concat()
    }
}

impl NormalEquations {
    /// Fits the inputs in `kept`, by Cholesky decomposition.
    fn solve(&self, kept: Vec<usize>) -> Fit {
        let k = kept.len();
        let (mut lower, mut b) = (vec![0.0; k * k], vec![0.0; k]);
        for i in 0..k {
            let (above, row) = lower.split_at_mut(i * k);
            for j in 0..i {
                let rest = self.between_inputs[kept[i]][kept[j]] - dot(&row[..j], &above[j * k..]);
                row[j] = rest / above[j * k + j];
            }
            row[i] = (1.0 + RIDGE - dot(&row[..i], row)).max(RIDGE).sqrt();
            b[i] = (self.with_target[kept[i]] - dot(&row[..i], &b)) / row[i];
        }
        let error = (1.0 - dot(&b, &b)).max(f64::EPSILON);
        for i in (0..k).rev() {
            let later: f64 = (i + 1..k).map(|j| lower[j * k + i] * b[j]).sum();
            b[i] = (b[i] - later) / lower[i * k + i];
        }
        Fit { kept, coefficients: b, error }
    }
}
