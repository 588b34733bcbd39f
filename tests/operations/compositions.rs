//! Random chains of operations: the kernels against the plain forms, and those against finite differences.

use crate::device::assert_within;
use crate::helper::LAYOUTS;
use tealight::autograd::{gradcheck, gradient};
use tealight::{D, manual_seed, prelude::*, randint, randn};

/// Each takes two earlier results of one shape, `[2, n, n]`, and is smooth and tame.
const STEPS: &[fn(&Tensor, &Tensor) -> Result<Tensor>] = &[
    |a, b| a + b,
    |a, b| a - b.mean_keepdim(1),
    |a, b| a * b.tanh(),
    |a, b| a / (b.sqr()? + 1.),
    |a, b| a.matmul(&b.t()?)? / a.dim(1)? as f64,
    |a, b| F::linear(a, &b.get(0)?, Some(&b.i((1, 0))?))? / a.dim(1)? as f64,
    |a, b| a.softmax(1)? * b,
    |a, b| a.log_softmax(D::Minus1)? + b.sigmoid(),
    |a, b| a.gelu_erf()? + b.silu(),
    |a, b| F::softplus(a)? - b.gelu_tanh(),
    |a, b| a.sin()? * b.cos()?.exp(),
    |a, b| (a.sqr()? + 0.5)?.sqrt()? * b.sqr()?.log1p()?.erf(),
    |a, b| a.t()?.cumsum(2)?.tanh()? + b.flip([0, 1]),
    |a, b| Tensor::cat(&[a.narrow(2, 1, a.dim(2)? - 1)?, b.narrow(2, 0, 1)?], 2),
    |a, b| Tensor::stack(&[a.get(1)?.t()?, b.get(1)?], 0),
    |a, b| a.roll(1, 1)? * b.var_keepdim(2)?.tanh(),
    |a, b| a.permute((2, 0, 1))?.reshape(a.shape())? + b.log_sum_exp((0, 1))?.sin(),
    |a, b| a * F::mse_loss(b, &b.ones_like()?)?.tanh(),
    |a, b| a + F::cross_entropy(&b.get(0)?, &Tensor::arange(0, b.dim(1)? as u32, b.device())?),
];

fn draw(below: usize) -> usize {
    randint(0, below as i64, ()).unwrap().to_scalar::<i64>().unwrap() as usize
}

/// A random function of two inputs, which gives one number.
fn random_function(side: usize) -> impl Fn(&[Tensor]) -> Result<Tensor> {
    let plan = Vec::from_iter((2..8).map(|known| (STEPS[draw(STEPS.len())], draw(known))));
    let weights = randn((2, side, side)).unwrap();
    move |inputs| {
        let mut results = vec![inputs[0].clone(), (&inputs[1] + inputs[0].sin())?];
        for &(step, other) in &plan {
            results.push(step(&results[results.len() - 1], &results[other])?);
        }
        (&results[results.len() - 1] * weights.to_dtype(inputs[0].dtype()))?.sum_all()
    }
}

#[test]
fn the_kernels_give_what_the_plain_forms_give() -> Result<()> {
    manual_seed(0);
    for round in 0..100 {
        let side = [2, 3, 5, 9, 17][round % 5];
        let function = random_function(side);
        let inputs =
            [0, 1].map(|_| (randn((2, side, side)).unwrap(), LAYOUTS[draw(LAYOUTS.len())]));
        let results = |dtype| {
            let x = inputs.iter().map(|(x, layout)| layout.of(&x.to_dtype(dtype)?)?.with_grad());
            let x = x.collect::<Result<Vec<_>>>()?;
            let y = function(&x)?;
            let (first, second) =
                (y.backward_retaining()?, gradient(&y, &x[0])?.sin()?.sum_all()?.backward()?);
            let of =
                |grads: &tealight::Gradients, which: usize| grads.get(&x[which]).unwrap().clone();
            Result::<_>::Ok([y, of(&first, 0), of(&first, 1), of(&second, 0), of(&second, 1)])
        };
        for (part, (fast, plain)) in
            results(DType::F32)?.iter().zip(results(DType::F64)?).enumerate()
        {
            let size = plain.abs()?.max_all()?.to_scalar::<f64>()?;
            assert_within(
                &format!("round {round}, part {part}"),
                fast,
                &plain,
                0.,
                1e-4 * (1. + size),
            );
        }
    }
    Ok(())
}

#[test]
fn the_plain_forms_agree_with_finite_differences_twice() -> Result<()> {
    manual_seed(1);
    for _ in 0..25 {
        let (function, inputs) = (random_function(2), [randn((2, 2, 2))?, randn((2, 2, 2))?]);
        gradcheck(&function, &inputs)?;
        gradcheck(|x| gradient(&function(x)?, &x[0])?.sin()?.sum_all(), &inputs)?;
    }
    Ok(())
}

#[test]
fn tensors_that_span_chunks_and_threads_match_too() -> Result<()> {
    manual_seed(2);
    let (a, b) = (randn((3, 131, 197))?, randn((3, 131, 197))?);
    for layout in LAYOUTS {
        let results = |dtype| {
            let (a, b) = (layout.of(&a.to_dtype(dtype)?)?, b.to_dtype(dtype)?);
            Result::<_>::Ok([
                (&a * &b)?,
                a.exp()?,
                a.contiguous()?,
                a.sum(1)?,
                a.sum((0, 2))?,
                a.max(2)?,
                a.argmin(1)?,
            ])
        };
        for (part, (fast, plain)) in
            results(DType::F32)?.iter().zip(results(DType::F64)?).enumerate()
        {
            assert_within(&format!("{layout:?}, part {part}"), fast, &plain, 1e-5, 1e-4);
        }
    }
    Ok(())
}
