//! The exponential and the logarithm as short series, which the compiler turns into vector code.

// These functions take on the instruction set of their caller only when inlined into it.
#![allow(clippy::inline_always)]

use std::f32::consts::{LN_2, LOG2_E};

/// Returns the exponential of x <= 0, to about six digits.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    /// Adding 1.5 * 2^23 rounds to an integer, and leaves that integer in the low bits.
    const ROUND: f32 = 12_582_912.0;
    let x = x.max(-80.0);
    let shifted = x * LOG2_E + ROUND;
    let r = x - (shifted - ROUND) * LN_2;
    let series = 1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0)));
    let power = f32::from_bits((shifted.to_bits() << 23).wrapping_add(1.0_f32.to_bits()));
    (1.0 + r * (1.0 + r * (0.5 + r * series))) * power
}

/// Returns the natural logarithm of x > 0, to about six decimals.
#[inline(always)]
#[allow(clippy::cast_possible_wrap)] // An exponent has eight bits.
pub(crate) fn ln(x: f32) -> f32 {
    let above = x.to_bits().wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits());
    let (exponent, rest) =
        (above as i32 >> 23, f32::from_bits(x.to_bits().wrapping_sub(above & 0xFF80_0000)));
    let z = (rest - 1.0) / (rest + 1.0);
    let square = z * z;
    exponent as f32 * LN_2
        + z * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_agree_with_the_library() {
        for step in 0..400 {
            let x = step as f32 / 10.0;
            assert!((exp(-x) / (-x).exp() - 1.0).abs() < 5e-6, "exp at {x}");
            assert!((ln(1.0 + x) - x.ln_1p()).abs() < 1e-6, "ln at {x}");
            assert!((ln((-x).exp()) + x).abs() < 1e-5, "ln below 1 at {x}");
        }
    }
}
