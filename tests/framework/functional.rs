//! The edges of the composed functions and small layers. `tests/operations` has their numbers.

use crate::{fails, largest_gap, numbers};
use tealight::nn::{CtcLoss, Loss, PadMode, Reduction};
use tealight::{prelude::*, randn};

#[test]
fn small_layers_have_pytorchs_keys_and_first_values() -> Result<()> {
    let net = (nn::Sequential::new().add(nn::Identity).add(nn::InstanceNorm2d::new(2)?))
        .add(nn::InstanceNorm2d::new(2)?.affine()?)
        .add(nn::PRelu::new(1)?);
    let state = net.state_dict()?;
    let state = Vec::from_iter(state.iter().map(|(key, x)| (&**key, numbers(x))));
    assert_eq!(
        state,
        [("2.bias", vec![0.; 2]), ("2.weight", vec![1.; 2]), ("3.weight", vec![0.25])]
    );
    let x = Tensor::new(&[[[[10f32, 30.]], [[7., -7.]]]], &Device::Cpu)?;
    net.eval();
    assert!(largest_gap(&numbers(&net.forward(&x)?), &[-0.25, 1., 1., -0.25]) < 1e-4);
    Ok(())
}

#[test]
fn a_vector_of_zeros_has_a_finite_value_and_gradient_in_any_precision() -> Result<()> {
    for dtype in [DType::F16, DType::F32, DType::F64] {
        let zeros = Tensor::zeros((2, 3), dtype, &Device::Cpu)?.with_grad()?;
        assert_eq!(numbers(&F::normalize(&zeros, 1)?), [0.; 6]);
        let cosine = F::cosine_similarity(&zeros, &zeros, 1)?;
        assert_eq!(numbers(&cosine), [0.; 2]);
        assert_eq!(numbers(cosine.backward()?.get(&zeros).unwrap()), [0.; 6]);
    }
    Ok(())
}

#[test]
fn ctc_counts_paths_and_ignores_what_lies_past_an_end() -> Result<()> {
    // Three of the four paths of two steps spell one label, and none spells it twice.
    let half = 0.5f32.ln();
    let log_probs =
        Tensor::new(&[[half; 2], [half; 2], [f32::NAN; 2]], &Device::Cpu)?.with_grad()?;
    let loss = |labels: &[u32]| {
        F::ctc_loss(&log_probs, &Tensor::new(labels, &Device::Cpu)?, &[2], &[labels.len()])
    };
    assert!(largest_gap(&numbers(&loss(&[1])?), &[-0.75f64.ln()]) < 1e-6);
    let shares = [-1., -2., -1., -2., 0., 0.].map(|share| share / 3.);
    assert!(
        largest_gap(&numbers(loss(&[1])?.backward()?.get(&log_probs).unwrap()), &shares) < 1e-6
    );
    assert_eq!(numbers(&loss(&[1, 1])?), [f64::INFINITY]);
    Ok(())
}

#[test]
fn an_empty_batch_has_a_sum_of_zero_and_no_mean() -> Result<()> {
    let (z, labels) = (randn((0, 3))?.with_grad()?, Tensor::zeros(0, DType::U32, &Device::Cpu)?);
    let on_targets = [Loss::Mse, Loss::L1, Loss::Huber, Loss::SmoothL1, Loss::Bce, Loss::KlDiv];
    let on_targets = on_targets.into_iter().chain([Loss::BceWithLogits, Loss::CrossEntropy]);
    let on_labels = [(Loss::CrossEntropy, labels.clone()), (Loss::Nll, labels.clone())];
    for (loss, y) in on_targets.map(|loss| (loss, z.detach())).chain(on_labels) {
        let mean = loss.forward(&z, &y)?;
        assert!(mean.to_scalar::<f32>()?.is_nan(), "{loss:?}");
        assert_eq!(mean.backward()?.get(&z).unwrap().dims(), [0, 3]);
        assert_eq!(numbers(&loss.with().reduction(Reduction::Sum).forward(&z, &y)?), [0.]);
        assert_eq!(loss.with().reduction(Reduction::None).forward(&z, &y)?.dims()[0], 0);
    }
    assert!(F::triplet_margin_loss(&z, &z, &z)?.to_scalar::<f32>()?.is_nan());
    let sum = CtcLoss { reduction: Reduction::Sum, ..Default::default() };
    assert_eq!(numbers(&sum.forward(&randn((4, 0, 3))?, &labels, &[], &[])?), [0.]);
    Ok(())
}

#[test]
fn bad_input_is_named() -> Result<()> {
    let x = randn((2, 6, 3, 3))?;
    fails(F::pad(&x, &[1, 1, 1]), &["[1, 1, 1]", "[2, 6, 3, 3]", "a pair"]);
    fails(F::pad(&x, &[-2, -2]), &["dimension 3", "crop at most"]);
    fails(F::pad(&x, &[usize::MAX, 0]), &["within"]);
    fails(F::pad(&x, &[i32::MAX; 4]), &["limit"]);
    fails(F::pad_with(&x, &[0, 0, 3, 0], PadMode::Reflect), &["dimension 2", "reflection"]);
    fails(F::pad_with(&x, &[4, 0], PadMode::Circular), &["only once"]);
    fails(F::pad_with(&randn(0)?, &[1, 0], PadMode::Replicate), &["no edge"]);
    fails(F::glu(&x, 2), &["dimension 2", "even"]);
    fails(F::hardswish(&x.to_dtype(DType::I64)?), &["hardswish", "I64"]);
    fails(F::pixel_shuffle(&x, 2), &["factor 2", "6 channels"]);
    fails(F::pixel_shuffle(&x, usize::MAX), &["6 channels"]);
    fails(nn::PRelu::new(3)?.forward(&x), &["[3]", "[2, 6, 3, 3]"]);
    fails(nn::InstanceNorm2d::new(3)?.forward(&x), &["[batch, 3,", "[2, 6, 3, 3]"]);
    fails(nn::InstanceNorm2d::new(3)?.forward(&randn((2, 3, 1, 1))?), &["no variance"]);
    fails(F::cosine_similarity(&x, &randn(2)?, 1), &["[2, 6, 3, 3]", "[2]"]);
    fails(F::triplet_margin_loss(&x, &x, &randn(3)?), &["[3]", "as many dimensions"]);

    let (scores, targets) = (randn((5, 2, 3))?, Tensor::new(&[[1u32, 0], [2, 3]], &Device::Cpu)?);
    let ctc = |inputs: &[usize], lengths: &[usize]| F::ctc_loss(&scores, &targets, inputs, lengths);
    fails(ctc(&[5], &[1, 1]), &["1 input lengths", "give 2"]);
    fails(ctc(&[5, 6], &[1, 1]), &["input length 6", "position 1", "at most 5"]);
    fails(ctc(&[5, 5], &[3, 1]), &["target length 3", "at most 2"]);
    fails(ctc(&[5, 5], &[2, 1]), &["target 0", "label 0", "not the blank"]);
    fails(ctc(&[5, 5], &[1, 2]), &["target 1", "label 3", "0 to 2"]);
    Ok(())
}
