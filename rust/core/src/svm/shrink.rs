//! Shrinking (Joachims 1999): most coefficients settle on a bound early, and the long tail of a
//! solve moves only the rest.
//!
//! Those few are copied into a small problem with a kernel of its own, so that its steps read
//! short, dense rows. The whole problem then takes over their solution, and has the last word.

use fearless_simd::Simd;

use super::kernel::Kernel;
use super::smo::Solver;
use crate::Result;
use crate::parallel::Interrupt;

/// The steps between two looks at the active variables and at the interrupt.
const ROUND: usize = 128;
/// Below this many variables a step is mostly fixed cost, so dropping some saves nothing.
const SMALL: usize = 128;

/// The small problem, whose buffers outlive a solve.
#[derive(Default)]
pub(super) struct Shrinker {
    /// The most bytes of its kernel.
    pub budget: usize,
    solver: Solver,
    kernel: Kernel,
    /// Its variables, as variables of the whole.
    variables: Vec<usize>,
    scratch: Vec<usize>,
}

impl Shrinker {
    /// Steps until `whole` is optimal, or until about `max_steps` are spent.
    #[inline(always)]
    pub fn solve<S: Simd>(
        &mut self,
        simd: S,
        (whole, kernel): (&mut Solver, &mut Kernel),
        max_steps: usize,
        interrupt: &Interrupt,
    ) -> Result<()> {
        let mut left = max_steps.div_ceil(ROUND);
        let mut spent = 0;
        while left > 0 && !whole.steps(simd, kernel, ROUND) {
            interrupt.check()?;
            left -= 1;
            spent += ROUND;
            if !pays(simd, whole, kernel, spent, &mut self.variables) {
                continue;
            }
            self.scratch.clear();
            self.scratch.extend(self.variables.iter().map(|&at| whole.row(at)));
            self.kernel.load_part(kernel, &self.scratch, self.budget)?;
            self.solver.load_part(whole, &self.variables);
            let mut own = 0;
            while left > 0 && !self.solver.steps(simd, &mut self.kernel, ROUND) {
                interrupt.check()?;
                left -= 1;
                own += ROUND;
                if pays(simd, &self.solver, kernel, own, &mut self.scratch) {
                    break;
                }
            }
            let solution = self.solver.coefficients().iter().copied();
            whole.assign(simd, kernel, self.variables.iter().copied().zip(solution));
        }
        Ok(())
    }
}

/// Whether to move to the active variables, which it lists. As in renting skis: once the steps
/// `spent` would have paid for the new kernel, as many are likely to follow.
#[inline(always)]
fn pays<S: Simd>(
    simd: S,
    solver: &Solver,
    kernel: &Kernel,
    spent: usize,
    active: &mut Vec<usize>,
) -> bool {
    let n = solver.coefficients().len();
    if n <= SMALL {
        return false;
    }
    solver.find_active(simd, active);
    let m = active.len();
    // In rough cycles for each block: a kernel row, taking over a coefficient, and a step.
    let (build, merge, step) = (kernel.n_features() + 12, 8, 12);
    m >= 2 && 5 * m <= 4 * n && m * (m * build + n * merge) <= spent * (n - m) * step
}
