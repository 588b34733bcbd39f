//! The inputs include 0, ties, ±100 and ±1e4.

use crate::helper::{DEVICE, function};
use tealight::nn::{Criterion, Loss, Reduction};
use tealight::prelude::*;

#[test]
fn activations() {
    function("relu", |x| F::relu(&x[0]));
    function("relu_not_finite", |x| F::relu(&x[0]));
    function("leaky_relu", |x| F::leaky_relu(&x[0], 0.1));
    function("elu", |x| F::elu(&x[0], 1.5));
    function("tanh", |x| F::tanh(&x[0]));
    function("sigmoid", |x| F::sigmoid(&x[0]));
    function("silu", |x| F::silu(&x[0]));
    function("gelu", |x| F::gelu(&x[0]));
    function("softplus", |x| F::softplus(&x[0]));
}

#[test]
fn softmaxes() {
    for dim in [0, 1] {
        function(&format!("softmax_{dim}"), |x| F::softmax(&x[0], dim));
        function(&format!("log_softmax_{dim}"), |x| F::log_softmax(&x[0], dim));
    }
}

#[test]
fn mean_losses() {
    function("mse_mean", |x| F::mse_loss(&x[0], &x[1]));
    function("l1_mean", |x| F::l1_loss(&x[0], &x[1]));
    function("huber_mean", |x| F::huber_loss(&x[0], &x[1]));
    function("smooth_l1_mean", |x| F::smooth_l1_loss(&x[0], &x[1]));
    function("bce_probs_mean", |x| F::binary_cross_entropy(&x[0], &x[1]));
    function("kl_div_mean", |x| F::kl_div(&x[0], &x[1]));
    function("bce_mean", |x| F::binary_cross_entropy_with_logits(&x[0], &x[1]));
    function("nll_mean", |x| F::nll_loss(&x[0], &x[1]));
    function("cross_entropy_mean", |x| F::cross_entropy(&x[0], &x[1]));
    function("cross_entropy_mean", |x| F::cross_entropy(&x[0], &x[1].to_dtype(DType::U32)?));
}

#[test]
fn losses_with_each_option_and_reduction() {
    fn loss(case: &str, criterion: impl Fn(DType) -> Criterion) {
        use Reduction::{Mean, None, Sum};
        for (how, reduction) in [("mean", Mean), ("sum", Sum), ("none", None)] {
            function(&format!("{case}_{how}"), |x| {
                criterion(x[0].dtype()).reduction(reduction).forward(&x[0], &x[1])
            });
        }
    }
    let tensor = |values: &[f32], dtype| Tensor::new(values, &DEVICE).unwrap().to_dtype(dtype);
    let weight = |dtype| tensor(&[0.5, 2., 1., 3.], dtype).unwrap();
    let cross_entropy = || Loss::CrossEntropy.with();

    loss("mse", |_| Loss::Mse.with());
    loss("l1", |_| Loss::L1.with());
    loss("huber", |_| Loss::Huber.with());
    loss("huber_delta", |_| Loss::Huber.with().delta(0.5));
    loss("smooth_l1", |_| Loss::SmoothL1.with());
    loss("smooth_l1_beta", |_| Loss::SmoothL1.with().beta(0.5));
    loss("smooth_l1_sharp", |_| Loss::SmoothL1.with().beta(0.));
    loss("kl_div", |_| Loss::KlDiv.with());
    loss("kl_log", |_| Loss::KlDiv.with().log_target(true));
    loss("bce_probs", |_| Loss::Bce.with());
    loss("bce", |_| Loss::BceWithLogits.with());
    loss("bce_pos_weight", |d| {
        Loss::BceWithLogits.with().pos_weight(tensor(&[3., 0.5], d).unwrap())
    });
    loss("nll", |_| Loss::Nll.with());
    loss("nll_weighted", |d| Loss::Nll.with().weight(weight(d)));
    loss("cross_entropy", |_| cross_entropy());
    loss("cross_entropy_weighted", |d| cross_entropy().weight(weight(d)));
    loss("cross_entropy_smoothed", |_| cross_entropy().label_smoothing(0.1));
    loss("cross_entropy_both", |d| cross_entropy().weight(weight(d)).label_smoothing(0.1));
}

#[test]
fn probabilities_of_0_and_1_and_the_mean_of_a_batch() {
    for (case, loss) in [("bce_sure", Loss::Bce), ("kl_zeros", Loss::KlDiv)] {
        function(case, |x| {
            let target = Tensor::new(&[0f32, 1., 1., 0., 1., 0.], &DEVICE)?;
            loss.with().reduction(Reduction::None).forward(&x[0], &target.to_dtype(x[0].dtype())?)
        });
    }
    let by_row = Loss::KlDiv.with().reduction(Reduction::BatchMean);
    function("kl_div_batchmean", |x| by_row.forward(&x[0], &x[1]));
    function("kl_log_batchmean", |x| by_row.clone().log_target(true).forward(&x[0], &x[1]));
}

#[test]
fn a_confident_right_answer_keeps_its_tiny_loss() -> Result<()> {
    let (logit, target) = (Tensor::new(&[20f32], &DEVICE)?, Tensor::new(&[1f32], &DEVICE)?);
    let loss = F::binary_cross_entropy_with_logits(&logit, &target)?.to_scalar::<f32>()?;
    assert!((loss / 2.061_153_6e-9 - 1.).abs() < 1e-4, "{loss}");
    Ok(())
}

#[test]
fn binary_cross_entropy_weighs_each_element() -> Result<()> {
    let tensor = |rows: [[f64; 2]; 2]| Tensor::new(&rows, &Device::Cpu);
    let (p, y) = (tensor([[0.2, 0.7], [0.9, 0.4]])?, tensor([[0., 1.], [1., 0.]])?);
    let (logits, weight) = ((&p / (1. - &p)?)?.log()?, Tensor::new(&[3., 0.5], &Device::Cpu)?);
    // The mean divides by the count, and not by the weights' sum as that of cross-entropy does.
    let expected = -(3. * (0.8f64 * 0.9).ln() + 0.5 * (0.7f64 * 0.6).ln()) / 4.;
    for (loss, input) in [(Loss::Bce, &p), (Loss::BceWithLogits, &logits)] {
        let own = loss.with().weight(weight.clone()).forward(input, &y)?.to_scalar::<f64>()?;
        assert!((own - expected).abs() < 1e-12, "{loss:?} gives {own}");
        let too_long = loss.with().weight(weight.repeat(2)?).forward(input, &y);
        crate::helper::fails(too_long, &["weight", "[4]", "[2, 2]"]);
    }
    Ok(())
}
