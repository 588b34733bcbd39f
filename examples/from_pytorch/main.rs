//! Runs weights that PyTorch trained, in `train.py`, on points that they have never seen.

use tealight::{data::toy, prelude::*};

fn main() -> anyhow::Result<()> {
    let net = nn::Sequential::new()
        .add(nn::Linear::new(2, 16)?)
        .add(nn::BatchNorm1d::new(16)?)
        .add(nn::Activation::Gelu)
        .add(nn::Linear::new(16, 2)?);
    net.load(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/from_pytorch/moons.safetensors"))?;
    net.eval();
    println!("{}", net.summary());

    tealight::manual_seed(0);
    let (x, y) = toy::moons(1000, 0.1)?;
    let guesses = net.forward(&x)?.argmax_keepdim(1)?.to_dtype(DType::F32)?;
    let accuracy = guesses.eq(&y)?.to_dtype(DType::F32)?.mean_all()?.to_scalar::<f32>()?;
    println!("accuracy on new moons {accuracy:.3}");
    Ok(())
}
