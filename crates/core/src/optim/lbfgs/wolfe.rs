//! The line search of Nocedal and Wright's algorithms 3.5 and 3.6, which tries the lengths that
//! PyTorch's tries. A length at which the loss is not finite counts as too long.

use super::{Point, dot, largest};
use crate::{Result, Tensor};

/// The loss must fall by this share of what the first slope promises.
const DECREASE: f64 = 1e-4;
/// The slope must shrink to this share of the first.
const FLATTENING: f64 = 0.9;

#[derive(Clone)]
struct Trial {
    length: f64,
    loss: f64,
    slope: f64,
    gradient: Tensor,
}

/// A length along `direction` that meets both conditions or, after `tries` more lengths than the
/// `first`, the best one known. `at` evaluates a length.
pub(super) fn search(
    mut at: impl FnMut(f64) -> Result<Point>,
    here: &Point,
    direction: &Tensor,
    first: f64,
    mut tries: usize,
    tolerance: f64,
) -> Result<(f64, Point)> {
    let trial = |length, Point { loss, gradient }| -> Result<_> {
        let slope = dot(&gradient, direction)?;
        let loss = if loss.is_finite() && slope.is_finite() { loss } else { f64::INFINITY };
        Ok(Trial { length, loss, slope, gradient })
    };
    let found = |Trial { length, loss, gradient, .. }| Ok((length, Point { loss, gradient }));
    let start = trial(0., here.clone())?;
    let too_high = |it: &Trial| it.loss > start.loss + DECREASE * it.length * start.slope;
    let is_flat = |it: &Trial| it.slope.abs() <= -FLATTENING * start.slope;

    // Reach further until a good length lies between two trials.
    let (mut near, mut far) = (start.clone(), trial(first, at(first)?)?);
    for reach in 0.. {
        if tries == 0 {
            near = start.clone();
            break;
        } else if too_high(&far) || (reach > 1 && far.loss >= near.loss) {
            break;
        } else if is_flat(&far) {
            return found(far);
        } else if far.slope >= 0. {
            break;
        }
        let range = (far.length + 0.01 * (far.length - near.length), far.length * 10.);
        let length = cubic_minimum(&near, &far, range);
        (near, far) = (far, trial(length, at(length)?)?);
        tries -= 1;
    }

    // Close in on it.
    let (mut low, mut high) = if near.loss <= far.loss { (near, far) } else { (far, near) };
    let (stride, mut crept) = (largest(direction)?, false);
    for _ in 0..tries {
        let (left, right) = (low.length.min(high.length), low.length.max(high.length));
        if (right - left) * stride < tolerance {
            break;
        }
        // One trial close to an end is allowed, but two in a row would narrow the range too slowly.
        let mut length = cubic_minimum(&low, &high, (left, right));
        let margin = 0.1 * (right - left);
        let inside = length.max(left + margin).min(right - margin);
        crept = length != inside && !crept && left < length && length < right;
        if !crept {
            length = inside;
        }

        let new = trial(length, at(length)?)?;
        if too_high(&new) || new.loss >= low.loss {
            (low, high) = if new.loss < low.loss { (new, low) } else { (low, new) };
        } else if is_flat(&new) {
            return found(new);
        } else if new.slope * (high.length - low.length) >= 0. {
            (low, high) = (new, low);
        } else {
            low = new;
        }
    }
    found(low)
}

/// Where in `range` the cubic with both trials' losses and slopes is lowest, or else the middle.
fn cubic_minimum(a: &Trial, b: &Trial, (left, right): (f64, f64)) -> f64 {
    let (a, b) = if a.length <= b.length { (a, b) } else { (b, a) };
    let bend = a.slope + b.slope - 3. * (a.loss - b.loss) / (a.length - b.length);
    let root = (bend * bend - a.slope * b.slope).sqrt();
    let back = (b.slope + root - bend) / (b.slope - a.slope + 2. * root);
    let length = b.length - (b.length - a.length) * back;
    if length.is_nan() { (left + right) / 2. } else { length.max(left).min(right) }
}
