//! Operators, and what tensors say to bad input.

use crate::{fails, numbers};
use tealight::{candle, prelude::*, randn};

const CPU: &Device = &Device::Cpu;

#[test]
fn operators_and_printing_work_on_a_parameter() -> Result<()> {
    let (p, x) =
        (Parameter::new(Tensor::new(&[2f32, 4.], CPU)?)?, Tensor::new(&[[1f32, 2.]], CPU)?);
    let y = ((&p * &x)? + (&x / &p)? - &p + (1. - &p)? + (&p * 2.)? + (-&p)? + (&p * &p)?)?;
    assert_eq!(numbers(&y), [5.5, 21.5]);
    assert_eq!(numbers(p.grad(&y.backward()?).unwrap()), [3.75, 8.875]);
    assert_eq!(numbers(&Tensor::cat(&[&p, &p], 0)?.gt(3.)?), [0., 1., 0., 1.]);
    assert_eq!(numbers(&x.lt(&p)?), [1., 1.]);
    assert_eq!(p.to_string(), p.to_candle().to_string());
    Ok(())
}

#[test]
fn candles_tensors_come_and_go_with_no_copy_and_off_the_tape() -> Result<()> {
    let theirs = candle::Var::new(&[1f32, 2.], CPU)?;
    let ours = Tensor::from(theirs.as_tensor().clone());
    assert!(!ours.requires_grad() && !ours.with_grad()?.to_candle().track_op());
    theirs.set(&candle::Tensor::new(&[3f32, 4.], CPU)?)?;
    assert_eq!(ours.to_candle().to_vec1::<f32>()?, [3., 4.]);
    Ok(())
}

#[test]
fn bad_input_names_the_operation_and_the_values() -> Result<()> {
    let (x, whole) = (randn((2, 3))?, Tensor::new(&[0u32, 7], CPU)?);
    fails(randn((3, 1))? - randn(3)?, &["[3, 1]", "[3]", "broadcast_sub"]);
    fails(&x + randn(4)?, &["add", "[2, 3]", "[4]"]);
    fails(&x * x.to_dtype(DType::F64)?, &["mul", "F32", "F64", "to_dtype"]);
    fails(x.matmul(&x), &["matmul", "[2, 3]"]);
    fails(Tensor::cat(&[&x, &x.t()?], 0), &["cat", "[2, 3]", "[3, 2]"]);
    fails(Tensor::stack(&[] as &[Tensor], 0), &["stack", "no tensors"]);
    fails(x.reshape((4, 2)), &["reshape", "[2, 3]", "[4, 2]"]);
    fails(x.broadcast_as((2, 4)), &["broadcast", "[2, 3]", "[2, 4]"]);
    fails(x.sum(2), &["sum", "2", "[2, 3]"]);
    fails(x.narrow(1, 2, usize::MAX), &["narrow", "[2, 3]"]);
    fails(x.i((0, 3)), &["index 3", "[2, 3]"]);
    fails(x.get(2), &["get", "index 2"]);
    fails(x.index_select(&whole, 0), &["index_select", "index 7"]);
    fails(x.gather(&whole.unsqueeze(1)?, 1), &["gather", "index 7"]);
    fails(x.scatter_add(&whole.unsqueeze(1)?, &randn((2, 1))?, 1), &["scatter_add", "index 7"]);
    fails(x.topk(4, 1), &["topk", "4", "[2, 3]"]);
    fails(x.narrow(1, 0, 0)?.max(1), &["max", "[2, 0]"]);
    fails(x.chunk(0, 0), &["chunks", "0"]);
    fails(x.unfold(1, 2, 0), &["unfold", "0"]);
    fails(F::conv2d(&x, &x, None, 1, 0, 1, 1), &["conv2d", "[2, 3]"]);
    fails(
        x.multinomial(1, true).and(x.abs()?.neg()?.multinomial(1, true)),
        &["multinomial", "row"],
    );
    fails(x.where_cond(&x, &x), &["where_cond", "F32"]);
    fails(whole.with_grad(), &["U32"]);
    fails(whole.floor_divide(&whole), &["floor_divide", "0"]);
    fails(Tensor::zeros((usize::MAX, 2), DType::F32, CPU), &["limit"]);
    fails(Tensor::from_vec(vec![1f32; 5], (2, 3), CPU), &["[2, 3]"]);
    fails(x.narrow(0, 0, 0)?.reshape((0, 1usize << 40)), &["limit"]);
    let deep = Tensor::ones(vec![2; 9], DType::F64, CPU)?;
    for result in
        [&deep + &deep, deep.eq(&deep), deep.to_dtype(DType::U8)?.where_cond(&deep, &deep)]
    {
        fails(result, &["8 dimensions", "F64"]);
    }
    fails(Tensor::arange_step(0., 1., 0., CPU), &["arange", "0"]);
    Ok(())
}
