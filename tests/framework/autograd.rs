use crate::{fails, labels, numbers};
use tealight::autograd::{Function, grad, gradcheck};
use tealight::nn::{Activation, Loss};
use tealight::{manual_seed, mlp::Mlp, prelude::*, rand, randn};

pub const ACTIVATIONS: [Activation; 8] = [
    Activation::Relu,
    Activation::LeakyRelu(0.1),
    Activation::Elu(1.),
    Activation::Tanh,
    Activation::Sigmoid,
    Activation::Silu,
    Activation::Gelu,
    Activation::Softplus,
];

#[test]
fn functions_agree_with_finite_differences() -> Result<()> {
    manual_seed(0);
    let (x, y, labels) = ([(randn((3, 4))? * 2.)?], rand((3, 4))?, labels(3, 4)?);
    for activation in ACTIVATIONS {
        gradcheck(|x| activation.forward(&x[0]), &x)?;
    }
    for loss in [Loss::Mse, Loss::L1, Loss::Huber, Loss::BceWithLogits] {
        gradcheck(|x| loss.forward(&x[0], &x[1]), &[x[0].clone(), y.clone()])?;
    }
    gradcheck(|x| F::softmax(&x[0], 1), &x)?;
    gradcheck(|x| F::log_softmax(&x[0], 0), &x)?;
    gradcheck(|x| F::cross_entropy(&x[0], &labels), &x)?;
    gradcheck(|x| F::nll_loss(&x[0], &labels), &x)?;
    gradcheck(|x| F::linear(&x[0], &x[1], Some(&x[2])), &[y, randn((2, 4))?, randn(2)?])
}

#[test]
fn layers_agree_with_finite_differences() -> Result<()> {
    manual_seed(0);
    let net = nn::Sequential::new()
        .add(nn::LayerNorm::new(4)?)
        .add(Mlp::new(&[4, 5, 3], Activation::Tanh)?)
        .add(nn::BatchNorm1d::new(3)?);
    net.to_dtype(DType::F64)?;
    gradcheck(|x| net.forward(&x[0]), &[randn((5, 4))?])
}

#[test]
fn a_users_function_has_its_own_gradient_and_gradcheck_finds_a_wrong_one() -> Result<()> {
    manual_seed(0);
    let inputs = [randn((2, 3))?, randn((2, 3))?];
    let product = |x: &[Tensor]| &x[0] * &x[1];
    let right = Function::new(product, |x, g| Ok(vec![(g * &x[1])?, (g * &x[0])?]));
    gradcheck(|x| right.apply(x), &inputs)?;
    let wrong = Function::new(product, |x, g| Ok(vec![(g * &x[1])?, (g * &x[1])?]));
    fails(gradcheck(|x| wrong.apply(x), &inputs), &["input 1", "finite differences"]);
    let short = Function::new(product, |_, g| Ok(vec![g.clone()]));
    fails(gradcheck(|x| short.apply(x), &inputs), &["[[2, 3]]", "[[2, 3], [2, 3]]"]);
    Ok(())
}

#[test]
fn an_inputs_gradient_through_a_linear_layer_is_its_weight() -> Result<()> {
    let layer = nn::Linear::new(3, 1)?;
    let gradient = grad(|x| layer.forward(x)?.sum_all(), &randn((1, 3))?)?;
    assert_eq!(numbers(&gradient), numbers(&layer.weight));
    Ok(())
}

#[test]
fn strided_views_give_what_their_copies_give() -> Result<()> {
    manual_seed(0);
    let net = Mlp::new(&[5, 7, 3], Activation::Gelu)?;
    let (whole, y) = (randn((9, 13))?, randn((3, 4))?.t()?);
    for view in [whole.t()?.narrow(0, 2, 4)?.narrow(1, 1, 5)?, randn(5)?.broadcast_left(4)?] {
        let slope = |x, y: &Tensor| grad(|x| F::mse_loss(&net.forward(x)?, y), x);
        let copy = view.force_contiguous()?;
        assert_eq!(numbers(&net.forward(&view)?), numbers(&net.forward(&copy)?));
        assert_eq!(numbers(&slope(&view, &y)?), numbers(&slope(&copy, &y.contiguous()?)?));
    }
    Ok(())
}

#[test]
fn no_grad_belongs_to_its_thread_and_ends_with_its_closure() -> Result<()> {
    let (layer, x) = (nn::Linear::new(2, 1)?, randn((1, 2))?);
    let tracked = || layer.forward(&x).unwrap().requires_grad();
    tealight::no_grad(|| {
        tealight::no_grad(|| ());
        assert!(!tracked());
        assert!(std::thread::scope(|scope| scope.spawn(tracked).join().unwrap()));
    });
    assert!(tracked());
    Ok(())
}

#[test]
fn jvp_is_tracked_only_by_what_is_and_nests() -> Result<()> {
    use tealight::autograd::{gradient, jvp};
    let (x, v) = (Tensor::new(&[1f32, 2.], &Device::Cpu)?, Tensor::new(&[1f32, 3.], &Device::Cpu)?);
    let along = |x: &Tensor, v: &Tensor| jvp(|x| x.powf(3.), x, v);
    let (y, slope) = along(&x, &v)?;
    assert!(!y.requires_grad() && !slope.requires_grad());
    assert_eq!(jvp(|x| Ok(along(x, &v)?.1), &x, &v)?.1.to_vec1::<f32>()?, [6., 108.]);
    let tracked = v.with_grad()?;
    assert_eq!(gradient(&along(&x, &tracked)?.1, &tracked)?.to_vec1::<f32>()?, [3., 12.]);
    assert_eq!(tealight::no_grad(|| along(&x, &tracked))?.1.to_vec1::<f32>()?, [3., 36.]);
    assert_eq!(jvp(|_| v.sum_all(), &x, &v)?.1.to_scalar::<f32>()?, 0.);
    crate::fails(along(&x, &v.sum_all()?), &["[2]", "[]"]);
    Ok(())
}
