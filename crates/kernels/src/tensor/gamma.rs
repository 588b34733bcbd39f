//! The logarithm of Γ and its first two derivatives, in the manner of [`wide`](super::wide).
//!
//! Stirling's series holds for large numbers, so each takes some steps up by Γ(z + 1) = z Γ(z). A negative
//! number is first mirrored by Γ(x) Γ(1 - x) = π / sin πx. Near a root, too few digits are left, and they give NaN.

use super::wide::{ln, only_if, polynomial, sine};
use crate::isa::Isa;
use std::f64::consts::PI;

const STEPS: u8 = 8;

/// The number or its mirror image, that after the steps, and an angle that is as good as πx.
#[inline(always)]
fn mirrored(x: f64) -> (f64, f64, f64) {
    let z = if x < 0. { 1. - x } else { x };
    (z, z + f64::from(STEPS), PI * (x - x.round_ties_even()))
}

#[inline(always)]
pub(super) fn lgamma<S: Isa>(x: f64) -> f64 {
    const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;
    let ((z, far, angle), mut steps) = (mirrored(x), 1.);
    for step in 0..STEPS {
        steps *= z + f64::from(step);
    }
    let series = polynomial::<S, 4>(1. / (far * far), [12., -360., 1260., -1680.].map(f64::recip));
    let stirling = (far - 0.5) * ln::<S>(far) - far + HALF_LN_TAU + series / far;
    let divisor = if x < 0. { sine::<S, false>(angle).abs() / (PI * steps) } else { steps };
    let y = if x < 0. { -stirling } else { stirling } - ln::<S>(divisor);
    only_if(y.abs() > 0.03, y)
}

#[inline(always)]
pub(super) fn digamma<S: Isa>(x: f64) -> f64 {
    let (z, far, angle) = mirrored(x);
    let series = polynomial::<S, 4>(1. / (far * far), [12., -120., 252., -240.].map(f64::recip));
    let mut y = ln::<S>(far) - (0.5 + series / far) / far;
    for step in 0..STEPS {
        y -= 1. / (z + f64::from(step));
    }
    let mirror = if x < 0. { PI * sine::<S, true>(angle) / sine::<S, false>(angle) } else { 0. };
    // The steps lose the sign of a zero.
    only_if((x != 0.) & ((y - mirror).abs() > 0.01 + 0.06 * mirror.abs()), y - mirror)
}

#[inline(always)]
pub(super) fn trigamma<S: Isa>(x: f64) -> f64 {
    let (z, far, angle) = mirrored(x);
    let series = polynomial::<S, 4>(1. / (far * far), [6., -30., 42., -30.].map(f64::recip));
    let mut y = (1. + (0.5 + series / far) / far) / far;
    for step in 0..STEPS {
        y += (z + f64::from(step)).powi(-2);
    }
    if x < 0. { (PI / sine::<S, false>(angle)).powi(2) - y } else { y }
}
