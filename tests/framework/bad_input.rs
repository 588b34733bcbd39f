use crate::{fails, labels, weights};
use tealight::mlp::{Mlp, Training};
use tealight::nn::{Activation, Loss};
use tealight::{prelude::*, randn};

fn tensor<A: tealight::candle::NdArray>(values: A) -> Tensor {
    Tensor::new(values, &Device::Cpu).unwrap()
}

#[test]
fn a_bad_batch_is_refused_on_every_path_and_changes_nothing() -> Result<()> {
    let (net, x, y) = (Mlp::new(&[2, 4, 3], Activation::Relu)?, randn((2, 2))?, labels(2, 3)?);
    let (before, mut opt) = (weights(&net), optim::Adam::new(net.parameters(), 0.1)?);
    let mut step = net.compile(Loss::CrossEntropy)?;
    let cases: [(_, _, &[&str]); 7] = [
        (randn((2, 5))?, y.clone(), &["2 features", "[2, 5]"]),
        (x.to_dtype(DType::F64)?, y.clone(), &["F32", "F64"]),
        (x.clone(), tensor(&[0u32, 3]), &["label 3", "position 1", "0 to 2"]),
        (x.clone(), tensor(&[-1i64, 0]), &["label -1", "position 0"]),
        (x.clone(), tensor(&[0f32, 1.]), &["U32", "F32"]),
        (x.clone(), labels(3, 3)?, &["2 rows", "3 labels"]),
        (randn((0, 2))?, labels(0, 3)?, &["empty"]),
    ];
    for (x, y, phrases) in cases {
        // By itself a loss takes an empty batch, as in PyTorch.
        if x.elem_count() > 0 {
            fails(net.forward(&x).and_then(|z| F::cross_entropy(&z, &y)), phrases);
        }
        fails(step.run(&x, &y, &mut opt), phrases);
        fails(net.fit(&x, &y, &mut opt, &Training::default(), |_| Ok(())), phrases);
    }
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let (x, phrases) = (tensor(&[[0., 0.], [bad, 0.]]), [&bad.to_string(), "row 1, column 0"]);
        fails(step.run(&x, &y, &mut opt), &phrases);
        fails(net.fit(&x, &y, &mut opt, &Training::default(), |_| Ok(())), &phrases);
    }
    assert_eq!(weights(&net), before);
    Ok(())
}

#[test]
fn a_column_never_broadcasts_against_a_row() -> Result<()> {
    let (column, row, net) = (randn((4, 1))?, randn(4)?, Mlp::new(&[1, 1], Activation::Relu)?);
    let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
    for loss in [Loss::Mse, Loss::L1, Loss::Huber, Loss::BceWithLogits] {
        fails(loss.forward(&column, &row), &["[4, 1]", "[4]"]);
        fails(loss.with().forward(&row, &column), &["[4, 1]", "[4]"]);
        fails(net.compile(loss)?.run(&column, &row, &mut opt), &["[4, 1]", "[4]"]);
    }
    Ok(())
}

#[test]
fn layers_refuse_what_they_cannot_do() -> Result<()> {
    fails(nn::Embedding::new(5, 2)?.forward(&tensor(&[0u32, 5])), &["index 5", "0 to 4"]);
    let norm = nn::BatchNorm1d::new(3)?;
    let before = weights(&norm);
    fails(norm.forward(&randn((1, 3))?), &["batch of 1", "eval()"]);
    assert_eq!(weights(&norm), before);
    for rate in [-0.1, 1.5, f64::NAN] {
        fails(nn::Dropout::new(rate), &[&rate.to_string(), "0 to 1"]);
    }
    fails(nn::Linear::new(0, 3), &["[3, 0]"]);
    fails(nn::Linear::new(usize::MAX, 3), &["limit"]);
    fails(Mlp::new(&[3], Activation::Relu), &["[3]"]);
    fails(F::softmax(&tensor(&[1u32]), 0), &["U32"]);
    fails(Loss::Mse.with().delta(2.).forward(&randn(2)?, &randn(2)?), &["delta"]);
    Ok(())
}

#[test]
fn fit_names_a_target_that_is_no_probability_and_a_number_too_large() -> Result<()> {
    let (net, x) = (Mlp::new(&[1, 1], Activation::Relu)?, tensor(&[[0f32], [1.]]));
    let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
    let training = Training { loss: Loss::BceWithLogits, ..Default::default() };
    let mut fit = |x, y| net.fit(&x, &y, &mut opt, &training, |_| Ok(()));
    fails(fit(x, tensor(&[[1f32], [2.]])), &["2 in row 1", "0 to 1"]);
    net.to_dtype(DType::F64)?;
    fails(fit(tensor(&[[0.], [1e39]]), tensor(&[[0.], [1.]])), &["1e39 in row 1", "too large"]);
    Ok(())
}
