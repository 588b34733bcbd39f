//! What tealight promises its users, through its public names.

mod anomalies;
mod any_batch;
mod autograd;
mod bad_input;
mod checkpoints;
mod compiled;
mod data;
mod fit;
mod foreign_keys;
mod from_candle;
mod functional;
mod inference;
mod inside;
mod memory;
mod modules;
mod optimizers;
mod promises;
mod resume;
mod tape;
mod tensors;

use tealight::prelude::*;

/// The error's text has each of the phrases.
#[track_caller]
fn fails<T>(result: Result<T>, phrases: &[&str]) {
    let message = result.err().expect("this should fail").to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in: {message}");
    }
}

fn numbers(tensor: &Tensor) -> Vec<f64> {
    tensor.to_dtype(DType::F64).unwrap().flatten_all().unwrap().to_vec1().unwrap()
}

/// Every number that a module holds, in the order of the keys.
fn weights(module: &impl Module) -> Vec<f64> {
    module.state_dict().unwrap().values().flat_map(numbers).collect()
}

fn largest_gap(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap()
}

fn labels(rows: usize, classes: usize) -> Result<Tensor> {
    (tealight::rand(rows)? * classes as f64)?.to_dtype(DType::U32)
}

/// One eager step towards outputs of zero.
fn nudge(net: &impl Forward, x: &Tensor, opt: &mut impl Optimizer) -> Result<()> {
    opt.step(&net.forward(x)?.sqr()?.mean_all()?.backward()?)
}
