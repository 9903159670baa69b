//! The posterior odds of every item of a linear model, given a subset of the others.
//!
//! The noise and the prior of each slope have a variance of 1. Taking or dropping an item is one
//! pass of the sweep operator (Goodnight, 1979), over the rows of the held items alone.

use crate::Result;
use crate::error::ensure;
use crate::graph::Owners;

/// One regression, as the products of its items with one another and with its response.
#[derive(Debug, Clone)]
pub struct Products {
    /// A symmetric matrix, row by row.
    pub gram: Vec<f64>,
    /// A number for each item.
    pub with_response: Vec<f64>,
}

/// The prior of a subset. It has a factor for each item, for the number of owners that are present,
/// and for each two of them. All are given as logarithms.
#[derive(Debug, Clone)]
pub struct Prior {
    /// The owners of the items.
    pub owners: Owners,
    /// A factor for each item.
    pub of_items: Vec<f64>,
    /// What a further owner multiplies the prior by, beside none, beside one, and so on.
    pub of_further: Vec<f64>,
    /// A symmetric matrix of owners, row by row, with 0 on its diagonal.
    pub of_twos: Vec<f64>,
}

impl Prior {
    fn write_log_odds(&self, subset: &[usize], log_odds: &mut [f64]) {
        let counts = self.owners.counts(subset);
        let (n_owners, mut size) = (counts.len(), 0);
        let mut beside = vec![0.0; n_owners];
        for owner in (0..n_owners).filter(|&owner| counts[owner] > 0) {
            subtract(&mut beside, -1.0, &self.of_twos[owner * n_owners..]);
            size += 1;
        }
        // What an item brings, whose owners would come or go with it if they have `count` items.
        let of_owners = |item: usize, count: u32| {
            let mut own = self.owners.of(item).iter().filter(|&&owner| counts[owner] == count);
            match (own.next(), own.next()) {
                (None, _) => 0.0,
                (Some(&a), None) => self.of_further[size - count as usize] + beside[a],
                (Some(&a), Some(&b)) => {
                    let (fewest, sign) = if count == 0 { (size, 1.0) } else { (size - 2, -1.0) };
                    let of_sizes = self.of_further[fewest] + self.of_further[fewest + 1];
                    of_sizes + beside[a] + beside[b] + sign * self.of_twos[a * n_owners + b]
                }
            }
        };
        for (item, own) in log_odds.iter_mut().enumerate() {
            *own = self.of_items[item] + of_owners(item, 0);
        }
        for &item in subset {
            log_odds[item] = self.of_items[item] + of_owners(item, 1);
        }
    }
}

/// The penalised products of one regression, swept on a subset.
#[derive(Debug, Clone)]
struct Swept {
    /// Each held item with its row.
    rows: Vec<(usize, Vec<f64>)>,
    /// What the subset leaves of an item's square. For a held item, its negated variance.
    diagonal: Vec<f64>,
    /// What the subset leaves of an item's product with the response. For a held item, its slope.
    with_response: Vec<f64>,
}

impl Swept {
    fn new(products: &Products) -> Self {
        let squares = products.gram.iter().step_by(products.with_response.len() + 1);
        let diagonal = squares.map(|square| square + 1.0).collect();
        Self { rows: Vec::new(), diagonal, with_response: products.with_response.clone() }
    }

    fn take(&mut self, item: usize, gram: &[f64]) {
        let own = &gram[item * self.diagonal.len()..][..self.diagonal.len()];
        let mut row = own.to_vec();
        for (held, other) in &self.rows {
            subtract(&mut row, own[*held], other);
        }
        for (held, other) in &self.rows {
            row[*held] = other[item];
        }
        let pivot = self.sweep(item, &row, 1.0);
        for each in &mut row {
            *each /= pivot;
        }
        row[item] = -1.0 / pivot;
        self.rows.push((item, row));
    }

    /// Sweeps on an item, whose row is not among `rows`. `sign` is 1 to take it, or -1 to drop it.
    fn sweep(&mut self, item: usize, row: &[f64], sign: f64) -> f64 {
        let pivot = self.diagonal[item];
        for (held, other) in &mut self.rows {
            let factor = row[*held] / pivot;
            subtract(other, factor, row);
            other[item] = sign * factor;
        }
        let (slope, inverse) = (self.with_response[item] / pivot, 1.0 / pivot);
        subtract(&mut self.with_response, slope, row);
        self.diagonal.iter_mut().zip(row).for_each(|(own, each)| *own -= each * each * inverse);
        (self.with_response[item], self.diagonal[item]) = (sign * slope, -inverse);
        pivot
    }

    fn move_to(&mut self, subset: &[usize], gram: &[f64]) {
        let is_dropped = |(held, _): &(usize, Vec<f64>)| subset.binary_search(held).is_err();
        while let Some(at) = self.rows.iter().position(is_dropped) {
            let (item, row) = self.rows.swap_remove(at);
            self.sweep(item, &row, -1.0);
        }
        for &item in subset {
            if self.diagonal[item] > 0.0 {
                self.take(item, gram);
            }
        }
    }

    fn add_log_bayes_factors(&self, log_odds: &mut [f64]) {
        for ((own, &square), product) in
            log_odds.iter_mut().zip(&self.diagonal).zip(&self.with_response)
        {
            // Single precision is quicker, and errs by under a millionth of a nat.
            let log_size = f64::from((square.abs() as f32).ln()) * square.signum();
            *own += (product * product / square.abs() - log_size) / 2.0;
        }
    }
}

fn subtract(values: &mut [f64], factor: f64, others: &[f64]) {
    values.iter_mut().zip(others).for_each(|(value, other)| *value -= factor * other);
}

/// Several independent regressions on one subset. It follows each ant, so a short move is quick.
#[derive(Debug, Clone)]
pub struct Posterior {
    regressions: Vec<Products>,
    prior: Prior,
    ants: Vec<Vec<Swept>>,
}

impl Posterior {
    /// # Errors
    /// If the regressions and the prior differ in their number of items, or of owners.
    pub fn new(regressions: Vec<Products>, prior: Prior) -> Result<Self> {
        let n_items = prior.owners.n_items();
        let fits = |own: &Products| {
            own.with_response.len() == n_items && own.gram.len() == n_items * n_items
        };
        ensure!(
            prior.of_items.len() == n_items && regressions.iter().all(fits),
            "the products and the prior must each be of {n_items} items"
        );
        let n_owners = prior.owners.counts(&[]).len();
        ensure!(
            prior.of_further.len() == n_owners && prior.of_twos.len() == n_owners * n_owners,
            "the prior must be of {n_owners} owners"
        );
        Ok(Self { regressions, prior, ants: Vec::new() })
    }

    /// For each subset in turn and each item: the log odds that it belongs, given the others.
    ///
    /// # Errors
    /// If a subset's items do not exist or do not ascend.
    pub fn log_odds(&mut self, subsets: &[Vec<usize>]) -> Result<Vec<f64>> {
        subsets.iter().try_for_each(|subset| self.prior.owners.check(subset))?;
        let n_items = self.prior.owners.n_items();
        self.ants.resize_with(subsets.len(), || self.regressions.iter().map(Swept::new).collect());
        let mut found = vec![0.0; subsets.len() * n_items];
        for ((subset, ant), own) in
            subsets.iter().zip(&mut self.ants).zip(found.chunks_mut(n_items.max(1)))
        {
            self.prior.write_log_odds(subset, own);
            for (swept, products) in ant.iter_mut().zip(&self.regressions) {
                swept.move_to(subset, &products.gram);
                swept.add_log_bayes_factors(own);
            }
        }
        Ok(found)
    }
}
