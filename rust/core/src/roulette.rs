//! Roulette-wheel selection, with or without replacement.

use rand::RngExt;

/// The source of every random draw. It is named, so that a seed means the same in every release.
pub type Generator = rand_xoshiro::Xoshiro256PlusPlus;

/// The least weight of a slot, so that a zero is drawn when nothing else is left, and only then.
const LEAST: f64 = 1e-200;

/// A wheel kept as a tree of sums: a draw, a removal and its undoing each take O(log n).
pub(crate) struct Roulette {
    /// Node `i` is the sum of nodes `2i` and `2i + 1`. The second half holds the slots.
    sums: Vec<f64>,
    removed: Vec<(usize, f64)>,
}

impl Roulette {
    /// A wheel over finite, non-negative weights.
    pub fn new(weights: impl ExactSizeIterator<Item = f64>) -> Self {
        let slots = weights.len().next_power_of_two();
        let mut sums = vec![0.0; 2 * slots];
        for (slot, weight) in sums[slots..].iter_mut().zip(weights) {
            *slot = weight.max(LEAST);
        }
        for node in (1..slots).rev() {
            sums[node] = sums[2 * node] + sums[2 * node + 1];
        }
        Self { sums, removed: Vec::new() }
    }

    /// The chance that the next spin stops at `slot`.
    pub fn probability(&self, slot: usize) -> f64 {
        self.sums[self.sums.len() / 2 + slot] / self.sums[1].max(LEAST)
    }

    /// Draws a slot, or `None` if all are removed.
    pub fn spin(&self, generator: &mut Generator) -> Option<usize> {
        if self.sums[1] == 0.0 {
            return None;
        }
        let slots = self.sums.len() / 2;
        let mut ball = generator.random::<f64>() * self.sums[1];
        let mut node = 1;
        while node < slots {
            let (left, right) = (self.sums[2 * node], self.sums[2 * node + 1]);
            // Rounding must not carry the ball into an empty half.
            let go_right = ball >= left && right > 0.0;
            ball -= if go_right { left } else { 0.0 };
            node = 2 * node + usize::from(go_right);
        }
        Some(node - slots)
    }

    /// Draws a slot and removes it.
    pub fn take(&mut self, generator: &mut Generator) -> Option<usize> {
        self.spin(generator).inspect(|&slot| self.remove(slot))
    }

    /// Takes `slot` off the wheel until [`Roulette::restore`].
    pub fn remove(&mut self, slot: usize) {
        self.removed.push((slot, self.sums[self.sums.len() / 2 + slot]));
        self.set(slot, 0.0);
    }

    /// Puts back every removed slot.
    pub fn restore(&mut self) {
        while let Some((slot, weight)) = self.removed.pop() {
            self.set(slot, weight);
        }
    }

    /// Sums are added afresh, never adjusted, so no rounding error builds up.
    fn set(&mut self, slot: usize, weight: f64) {
        let mut node = self.sums.len() / 2 + slot;
        let mut sum = weight;
        while node > 1 {
            self.sums[node] = sum;
            sum += self.sums[node ^ 1];
            node /= 2;
        }
        self.sums[1] = sum;
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn pairs_drawn_without_replacement_pass_a_chi_squared_test() {
        let weights = [1.0, 2.0, 3.0, 4.0, 10.0];
        let mut wheel = Roulette::new(weights.into_iter());
        let mut generator = Generator::seed_from_u64(1);
        let draws = 100_000;
        let mut counts = [[0.0; 5]; 5];
        for _ in 0..draws {
            let first = wheel.take(&mut generator).unwrap();
            counts[first][wheel.take(&mut generator).unwrap()] += 1.0;
            wheel.restore();
        }
        let mut chi_squared = 0.0;
        for (i, row) in counts.iter().enumerate() {
            assert_eq!(row[i], 0.0);
            for j in (0..5).filter(|&j| j != i) {
                let chance = weights[i] / 20.0 * weights[j] / (20.0 - weights[i]);
                let expected = f64::from(draws) * chance;
                chi_squared += (row[j] - expected).powi(2) / expected;
            }
        }
        // The 99.9th percentile at 19 degrees of freedom.
        assert!(chi_squared < 43.82, "{chi_squared}");
    }

    #[test]
    fn a_zero_comes_last_and_then_the_wheel_is_empty() {
        let mut wheel = Roulette::new([0.0, 1e-9, 1e9].into_iter());
        let mut generator = Generator::seed_from_u64(0);
        let order: Vec<_> = std::iter::from_fn(|| wheel.take(&mut generator)).collect();
        assert_eq!(order, [2, 1, 0]);
    }
}
