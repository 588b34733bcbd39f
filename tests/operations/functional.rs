//! A line for each case of `functional.py`.

use crate::device::DEVICE;
use crate::helper::case;
use tealight::nn::{CtcLoss, Mask, PadMode, Reduction, TripletMarginLoss};
use tealight::prelude::*;

#[test]
fn activations() {
    case("relu6", |x| F::relu6(&(&x[0] * 3.)?));
    case("relu6_bounds", |x| F::relu6(&(&x[0] * 2.)?));
    case("hardswish", |x| F::hardswish(&(&x[0] * 3.)?));
    case("hardsigmoid", |x| F::hardsigmoid(&(&x[0] * 3.)?));
    case("mish", |x| F::mish(&x[0]));
    case("logsigmoid", |x| F::logsigmoid(&(&x[0] * 3.)?));
    case("glu", |x| F::glu(&x[0], 1));
    case("prelu", |x| F::prelu(&x[0], &x[1]));
    case("prelu_images", |x| F::prelu(&x[0], &x[1]));
    case("prelu_shared", |x| F::prelu(&x[0], &x[1].narrow(0, 0, 1)?));
}

#[test]
fn images() {
    case("pad", |x| F::pad(&x[0], &[1, -2, 0, 2]));
    case("pad_constant", |x| F::pad_with(&x[0], &[-1, 2], PadMode::Constant(1.5)));
    case("pad_reflect", |x| F::pad_with(&x[0], &[3, -1, 1, 2], PadMode::Reflect));
    case("pad_replicate", |x| F::pad_with(&x[0], &[3, -1, 1, 2], PadMode::Replicate));
    case("pad_circular", |x| F::pad_with(&x[0], &[3, -1, 1, 2], PadMode::Circular));
    case("pixel_shuffle", |x| F::pixel_shuffle(&x[0].reshape((1, 8, 3, 5))?, 2));
    case("instance_norm", |x| F::instance_norm(&x[0], Some(&x[1]), Some(&x[1].neg()?), 1e-5));
}

#[test]
fn similarities() {
    case("normalize", |x| F::normalize(&x[0], 2));
    case("normalize_with", |x| F::normalize_with(&x[0], 3., 0, 1.2));
    case("cosine_similarity", |x| F::cosine_similarity(&x[0], &x[1], 2));
    case("cosine_similarity_with", |x| F::cosine_similarity_with(&x[0], &x[1], 1, 0.1));
    case("triplet", |x| F::triplet_margin_loss(&x[0], &x[1], &x[2]));
    let options =
        TripletMarginLoss { margin: 0.5, p: 3., eps: 1e-6, swap: true, reduction: Reduction::None };
    case("triplet_with", |x| options.forward(&x[0], &x[1], &x[2]));
}

#[test]
fn sequences() -> Result<()> {
    let log_probs =
        |x: &Tensor| x.flatten_all()?.narrow(0, 0, 80)?.reshape((5, 4, 4))?.log_softmax(2);
    let padded = Tensor::new(&[[1i64, 1], [3, 2], [2, -1], [-1, 99]], &DEVICE)?;
    case("ctc", |x| F::ctc_loss(&log_probs(&x[0])?, &padded, &[5, 3, 1, 2], &[2, 2, 1, 0]));
    let joined = Tensor::new(&[1u32, 1, 0, 2, 2, 0, 0], &DEVICE)?;
    let options = CtcLoss { blank: 3, reduction: Reduction::None, zero_infinity: true };
    case("ctc_with", |x| {
        options.forward(&log_probs(&x[0])?, &joined, &[2, 4, 5, 1], &[2, 2, 2, 1])
    });
    Ok(())
}

#[test]
fn attention() {
    let attend = F::scaled_dot_product_attention;
    case("attention_grouped", |x| {
        attend(&x[0].reshape((2, 6, 5, 2))?, &x[1], &x[1].flip(0)?, Mask::Causal)
    });
    case("attention_broadcast", |x| attend(&x[0], &x[1], &x[2].narrow(1, 0, 3)?, Mask::None));
}
