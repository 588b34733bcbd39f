//! A physics-informed network: it learns a damped oscillator's motion from the equation alone.
//!
//!     cargo run --release --example oscillator

use clap::Parser;
use std::path::PathBuf;
use tealight::plot::{Curves, Figure};
use tealight::{autograd::gradient, mlp::Mlp, prelude::*};

// The equation is u'' + 2δu' + ω²u = 0, with u(0) = 1 and u'(0) = 0.
const DELTA: f64 = 2.;
const OMEGA: f64 = 20.;

#[derive(Parser)]
struct Options {
    /// How many steps of L-BFGS to take, each of up to 20 iterations
    #[arg(long, default_value_t = 40)]
    rounds: usize,
    /// Where the picture goes
    #[arg(long, default_value = "oscillator.svg")]
    picture: PathBuf,
}

fn main() -> anyhow::Result<()> {
    let Options { rounds, picture } = Options::parse();
    tealight::manual_seed(0);
    let net = Mlp::new(&[1, 32, 32, 1], nn::Activation::Tanh)?;
    // The network's clock runs from -2.5 to 2.5, which is where tanh bends.
    let position = |t: &Tensor| net.forward(&t.affine(5., -2.5)?);
    let t = times(100)?.with_grad()?;
    let loss = || {
        let u = position(&t)?;
        let speed = gradient(&u, &t)?;
        let acceleration = gradient(&speed, &t)?;
        let residual = ((acceleration + &speed * (2. * DELTA))? / OMEGA.powi(2) + &u)?;
        let start = ((u.i(0)? - 1.)?.sqr()? + (speed.i(0)? / OMEGA)?.sqr()?)?;
        residual.sqr()?.mean_all()? * 10. + start.sum_all()?
    };

    let mut opt = optim::Lbfgs::new(net.parameters(), 1.)?.history_size(50).strong_wolfe(true);
    for round in 0..rounds {
        let before = opt.step(loss)?;
        if round % 10 == 0 {
            println!("round {round:2}: loss {before:.2e}");
        }
    }

    // Most of these times lie between those that it trained on.
    let t = times(500)?;
    let (learned, exact) = (position(&t)?, exact(&t)?);
    let error = (&learned - &exact)?;
    let over_time = |u: &Tensor| Tensor::cat(&[&t, u], 1)?.to_vec2::<f32>();
    let points = |u| over_time(u).map(|rows| rows.into_iter().map(|row| (row[0], row[1])));
    let motion = Curves::new("A damped oscillator", "time", "position")
        .curve_through("exact", points(&exact)?)
        .curve_through("network", points(&learned)?);
    let gap = Curves::new("Network minus exact", "time", "").curve_through("", points(&error)?);
    Figure::new(2).panel(motion).panel(gap).save(&picture)?;
    println!("drew {}", picture.display());
    println!("largest error {:.5}", error.abs()?.max_all()?.to_scalar::<f32>()?);
    Ok(())
}

fn times(count: usize) -> Result<Tensor> {
    Tensor::linspace(0f32, 1., count, &Device::Cpu)?.unsqueeze(1)
}

fn exact(t: &Tensor) -> Result<Tensor> {
    let frequency = (OMEGA.powi(2) - DELTA.powi(2)).sqrt();
    let angle = (t * frequency)?;
    (t * -DELTA)?.exp()? * (angle.cos()? + angle.sin()? * (DELTA / frequency))
}
