//! Small cases whose right answers can be read here: where Candle's own operations give others.

use crate::device::numbers;
use tealight::autograd::{grad, hessian, jacobian};
use tealight::{manual_seed, prelude::*, randint, randn, randperm};

const CPU: &Device = &Device::Cpu;

fn slope(values: &[f32], loss: impl Fn(&Tensor) -> Result<Tensor>) -> Vec<f64> {
    numbers(&grad(|x| loss(x)?.sum_all(), &Tensor::new(values, CPU).unwrap()).unwrap())
}

#[test]
fn slopes_at_corners_and_ties() {
    let pool = |x: &Tensor| x.reshape((1, 1, 2, 2))?.max_pool2d(2);
    assert_eq!(slope(&[1., 2., 3., 4.], pool), [0., 0., 0., 1.]);
    assert_eq!(slope(&[1., 4., 4., 4.], pool), [0., 1., 0., 0.]);
    let skip = |x: &Tensor| x.reshape((1, 1, 1, 1))?.upsample_nearest2d(2, 2)?.sum_all()? + x;
    assert_eq!(slope(&[1.], skip), [5.]);
    assert_eq!(slope(&[0.], Tensor::relu), [0.]);
    assert_eq!(slope(&[0.], Tensor::abs), [0.]);
    assert_eq!(slope(&[0., 1.], |x| x.clamp(0., 1.)), [1., 1.]);
    assert_eq!(slope(&[0., 0.], Tensor::norm), [0., 0.]);
    assert_eq!(slope(&[2., 2.], |x| x.std(0)), [0., 0.]);
    assert_eq!(slope(&[3., 1., 3.], |x| x.max(0)), [0.5, 0., 0.5]);
    assert_eq!(slope(&[3.], |x| x * 0.), [0.]);
}

#[test]
fn derivatives_nest_to_any_order() -> Result<()> {
    fn derivative(order: usize, x: &Tensor) -> Result<Tensor> {
        if order == 0 { x.sqr()? * x } else { grad(|x| derivative(order - 1, x), x) }
    }
    let x = Tensor::new(2f32, CPU)?;
    let all = (0..6).map(|order| derivative(order, &x)?.to_scalar::<f32>());
    assert_eq!(all.collect::<Result<Vec<_>>>()?, [8., 12., 12., 6., 0., 0.]);
    // The inner derivative is by its own argument, and not by the x that the closure holds.
    assert_eq!(numbers(&grad(|x| x * grad(|y| x * y, x), &x)?), [4.]);

    let (a, x) = (Tensor::new(&[[1f32, 2.], [3., 4.]], CPU)?, Tensor::new(&[5f32, 6.], CPU)?);
    assert_eq!(numbers(&jacobian(|x| a.mv(x), &x)?), [1., 2., 3., 4.]);
    assert_eq!(numbers(&hessian(|x| x.dot(&a.mv(x)?), &x)?), [2., 5., 5., 8.]);
    assert_eq!(jacobian(|a| a.mv(&x), &a)?.dims(), [2, 2, 2]);
    Ok(())
}

#[test]
fn integers_add_up_in_i64_and_keep_their_meaning() -> Result<()> {
    let ones = Tensor::ones(1000, DType::U32, CPU)?;
    let hits = ones.eq(&ones)?;
    assert_eq!((hits.dtype(), hits.sum_all()?.to_scalar::<i64>()?), (DType::U8, 1000));
    assert_eq!(hits.cumsum(0)?.get(999)?.to_scalar::<i64>()?, 1000);
    assert_eq!((hits.sum_all()? / 400.)?.to_scalar::<f32>()?, 2.5);
    assert_eq!(ones.gt(0.5)?.sum_all()?.to_scalar::<i64>()?, 1000);
    assert_eq!(((&ones * 3.)? + &ones)?.max(0)?.to_scalar::<u32>()?, 4);
    assert_eq!(Tensor::new(&[-2i64, 3], CPU)?.relu()?.to_vec1::<i64>()?, [0, 3]);
    Ok(())
}

#[test]
fn half_precision_adds_up_in_f32() -> Result<()> {
    manual_seed(0);
    for dtype in [DType::F16, DType::BF16] {
        let near = |x: Tensor, expected: f64| {
            assert_eq!(x.dtype(), dtype);
            assert!((numbers(&x)[0] / expected - 1.).abs() < 0.01, "{x} is not {expected}");
        };
        let ones = Tensor::ones(5000, dtype, CPU)?;
        near(ones.sum_all()?, 5000.);
        near(ones.mean_all()?, 1.);
        near(ones.cumsum(0)?.get(4999)?, 5000.);
        near(ones.dot(&ones)?, 5000.);
        near(ones.unsqueeze(0)?.matmul(&ones.unsqueeze(1)?)?, 5000.);
        near(ones.narrow(0, 0, 1000)?.softmax(0)?.sum_all()?, 1.);
        near(F::mse_loss(&ones, &(&ones * 3.)?)?, 4.);
        near(grad(|x| x.broadcast_as(5000)?.sum_all(), &ones.get(0)?)?, 5000.);
        let norm = nn::LayerNorm::new(5000)?;
        norm.to_dtype(dtype)?;
        near(norm.forward(&(randn(5000)? + 3.)?.to_dtype(dtype)?)?.var(0)?, 1.);
    }
    Ok(())
}

#[test]
fn random_tensors_follow_the_seed_and_their_distributions() -> Result<()> {
    let chances = Tensor::new(&[0.1f32, 0.7, 0., 0.2], CPU)?;
    let draw = |seed| {
        manual_seed(seed);
        let all = [
            Tensor::randn(2f32, 3., 4000, CPU)?,
            Tensor::rand(1f64, 2., 4000, CPU)?,
            randint(-2, 3, 4000)?,
            randperm(4000)?,
            chances.broadcast_left(1000)?.bernoulli()?,
            chances.multinomial(4000, true)?,
            chances.broadcast_left(2000)?.multinomial(2, false)?,
        ];
        Result::<_>::Ok(all.each_ref().map(numbers))
    };
    let (first, other) = (draw(1)?, draw(2)?);
    assert_eq!(first, draw(1)?);
    // Without replacement, position 0 is second with chance 0.7 / 3 + 0.2 / 8, and so on.
    let pair = (1.3 + (0.7 / 9. + 0.7 / 4.) + 3. * (0.2 / 9. + 0.14 / 0.3)) / 2.;
    let expected = [
        (2., 0.15),
        (1.5, 0.02),
        (0., 0.07),
        (1999.5, 1e-9),
        (0.25, 0.02),
        (1.3, 0.05),
        (pair, 0.05),
    ];
    for ((draws, other), (mean, error)) in first.iter().zip(&other).zip(expected) {
        assert_ne!(draws, other);
        let found = draws.iter().sum::<f64>() / 4000.;
        assert!((found - mean).abs() < error, "{found} is not {mean}");
    }
    assert!(first[6].chunks(2).all(|pair| pair[0] != pair[1] && !pair.contains(&2.)));
    Ok(())
}

#[test]
fn constructors() -> Result<()> {
    assert_eq!(numbers(&Tensor::arange_step(1f64, 0., -0.25, CPU)?), [1., 0.75, 0.5, 0.25]);
    assert_eq!(numbers(&Tensor::linspace(1f32, -1., 5, CPU)?), [1., 0.5, 0., -0.5, -1.]);
    assert_eq!(numbers(&Tensor::linspace(3f64, 4., 1, CPU)?), [3.]);
    assert_eq!(Tensor::arange_step(0f32, 1., 0.1, CPU)?.dims(), [10]);
    assert_eq!(numbers(&Tensor::arange(254u8, 255, CPU)?), [254.]);
    assert_eq!(numbers(&Tensor::eye(2, DType::F32, CPU)?), [1., 0., 0., 1.]);
    assert_eq!(numbers(&Tensor::tril2(2, DType::F32, CPU)?), [1., 0., 1., 1.]);
    assert_eq!(numbers(&Tensor::full(7i64, 2, CPU)?.ones_like()?), [1., 1.]);
    Ok(())
}

#[test]
fn empty_tensors_go_forward_and_back() -> Result<()> {
    let layer = nn::Linear::new(3, 2)?;
    let x = Tensor::zeros((0, 3), DType::F32, CPU)?.with_grad()?;
    let y = Tensor::cat(&[layer.forward(&x)?.relu()?.softmax(1)?.exp()?, layer.forward(&x)?], 1)?;
    let y = (y.t()?.matmul(&x)?.sum(0)? + x.gt(0.)?.where_cond(&x, &x.sqr()?)?.cumsum(0)?.sum(0))?;
    assert_eq!(numbers(&y), [0.; 3]);
    let grads = y.sum_all()?.backward()?;
    assert_eq!(grads.get(&x).unwrap().dims(), [0, 3]);
    assert_eq!(numbers(layer.weight.grad(&grads).unwrap()), [0.; 6]);
    assert!(numbers(&x.mean_all()?)[0].is_nan());
    Ok(())
}
