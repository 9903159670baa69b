//! Shrinking (Joachims 1999): most coefficients settle on a bound early, and the long tail of a
//! solve moves only the rest.
//!
//! Those few are copied into a small problem with a kernel of its own, so that its steps read
//! short, dense rows. Their solution is then copied back, and optimality is checked on the whole.

use fearless_simd::Simd;

use super::kernel::Kernel;
use super::smo::Solver;
use crate::Result;
use crate::parallel::Interrupt;

/// The solver takes this many steps between checks for Ctrl-C and for a chance to shrink.
const STEPS_PER_CHECK: usize = 128;
/// Below this many variables a step is mostly fixed cost, so dropping some saves nothing.
const MIN_VARIABLES: usize = 128;

/// The small problem. Its buffers are reused from one solve to the next.
#[derive(Default)]
pub(super) struct Shrinker {
    /// The memory limit of its kernel, in bytes.
    pub budget: usize,
    solver: Solver,
    kernel: Kernel,
    /// The position of each of its variables in the whole problem.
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
        let mut left = max_steps.div_ceil(STEPS_PER_CHECK);
        let mut spent = 0;
        while left > 0 && !whole.steps(simd, kernel, STEPS_PER_CHECK) {
            interrupt.check()?;
            left -= 1;
            spent += STEPS_PER_CHECK;
            if !is_worth_shrinking(simd, whole, kernel, spent, &mut self.variables) {
                continue;
            }
            self.scratch.clear();
            self.scratch.extend(self.variables.iter().map(|&at| whole.row(at)));
            self.kernel.load_part(kernel, &self.scratch, self.budget)?;
            self.solver.load_part(whole, &self.variables);
            let mut small_spent = 0;
            while left > 0 && !self.solver.steps(simd, &mut self.kernel, STEPS_PER_CHECK) {
                interrupt.check()?;
                left -= 1;
                small_spent += STEPS_PER_CHECK;
                if is_worth_shrinking(simd, &self.solver, kernel, small_spent, &mut self.scratch) {
                    break;
                }
            }
            let solution = self.solver.coefficients().iter().copied();
            whole.assign(simd, kernel, self.variables.iter().copied().zip(solution));
        }
        Ok(())
    }
}

/// Lists the variables that may still move in `active`, and says whether to shrink to them.
///
/// The number of steps still to come is unknown, so it is assumed to equal the number `spent`.
/// Shrinking is worth it if the time saved on those steps covers building the small kernel.
#[inline(always)]
fn is_worth_shrinking<S: Simd>(
    simd: S,
    solver: &Solver,
    kernel: &Kernel,
    spent: usize,
    active: &mut Vec<usize>,
) -> bool {
    let n = solver.coefficients().len();
    if n <= MIN_VARIABLES {
        return false;
    }
    solver.find_active(simd, active);
    let m = active.len();
    // In rough cycles for each block: a kernel row, taking over a coefficient, and a step.
    let (build, merge, step) = (kernel.n_features() + 12, 8, 12);
    m >= 2 && 5 * m <= 4 * n && m * (m * build + n * merge) <= spent * (n - m) * step
}
