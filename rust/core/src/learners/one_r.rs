//! OneR (Holte 1993): the best rule that looks at one column.

use super::data::{Ranked, between, category};
use super::{Examples, first_largest, run_interruptibly};
use crate::Result;
use crate::parallel::Poll;

/// A class for each category or interval of one column.
#[derive(Debug, Clone, PartialEq)]
pub struct Rule {
    /// The column that it reads.
    pub column: usize,
    /// Where the intervals of a numeric column meet. A value equal to a cut belongs above it.
    pub cuts: Vec<f64>,
    /// The class of each category or interval, and last the class for a missing value.
    pub classes: Vec<usize>,
    /// The training rows that it gets right.
    correct: usize,
}

/// Finds the rule that gets most training rows right. An interval grows until one class has
/// `min_bucket` rows in it.
///
/// # Errors
/// On an interrupt.
pub fn fit(data: Examples, min_bucket: usize, poll: Poll) -> Result<Rule> {
    run_interruptibly(poll, |stop| {
        let mut best = Rule::of(data, 0, min_bucket);
        for column in 1..data.x.n_columns() {
            stop.check()?;
            let rule = Rule::of(data, column, min_bucket);
            if rule.correct > best.correct {
                best = rule;
            }
        }
        Ok(best)
    })
}

impl Rule {
    fn of(data: Examples, column: usize, min_bucket: usize) -> Self {
        let mut rule = Self { column, cuts: vec![], classes: vec![], correct: 0 };
        let (values, arity, k) = (data.x.column(column), data.arities[column], data.n_classes);
        // k class counts for each category, and then k for the missing values.
        let mut table = vec![0; (arity + 1) * k];
        for (&value, &class) in values.iter().zip(data.classes) {
            if arity > 0 || value.is_nan() {
                table[category(value, arity).unwrap_or(arity) * k + class] += 1;
            }
        }
        if arity == 0 {
            rule.add_intervals(data, min_bucket);
        }
        for counts in table.chunks(k) {
            let class = first_largest(counts);
            rule.classes.push(class);
            rule.correct += counts[class];
        }
        if rule.classes.len() == 1 {
            // The column was entirely missing, so any value gets the class of a missing one.
            rule.classes.push(rule.classes[0]);
        }
        rule
    }

    fn add_intervals(&mut self, data: Examples, min_bucket: usize) {
        let (ranked, mut order) = (Ranked::new(data.x.column(self.column)), Vec::new());
        ranked.sort(0..data.x.n_rows(), &mut order);
        let (mut bucket, mut group) = (vec![0; data.n_classes], vec![0; data.n_classes]);
        let mut start = f64::NEG_INFINITY;
        for keys in order.chunk_by(|a, b| a.rank() == b.rank()) {
            group.fill(0);
            for key in keys {
                group[data.classes[key.place()]] += 1;
            }
            let (class, rank) = (first_largest(&bucket), keys[0].rank());
            if rank > 0 && bucket[class] >= min_bucket && class != first_largest(&group) {
                self.finish_interval(&bucket, start);
                bucket.fill(0);
                let (low, high) = (ranked.values[rank - 1], ranked.values[rank]);
                start = between(low, high).max(low.next_up());
            }
            bucket.iter_mut().zip(&group).for_each(|(count, more)| *count += more);
        }
        if !order.is_empty() {
            self.finish_interval(&bucket, start);
        }
    }

    /// Adds an interval, or extends the last one if that has the same class.
    fn finish_interval(&mut self, counts: &[usize], start: f64) {
        let class = first_largest(counts);
        self.correct += counts[class];
        if self.classes.last() != Some(&class) {
            self.cuts.extend((!self.classes.is_empty()).then_some(start));
            self.classes.push(class);
        }
    }
}
