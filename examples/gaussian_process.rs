//! A Gaussian process learns its kernel's settings from the marginal likelihood, and says how sure it is.
//!
//!     cargo run --release --example gaussian_process

use clap::Parser;
use std::path::PathBuf;
use tealight::distributions::MultivariateNormal;
use tealight::plot::{Curves, Figure};
use tealight::{linalg, prelude::*};

/// The deviation of the noise on the readings, which the process has to find out.
const NOISE: f64 = 0.2;

#[derive(Parser)]
struct Options {
    /// How many noisy readings to learn from
    #[arg(long, default_value_t = 60)]
    points: usize,
    /// Where the picture goes
    #[arg(long, default_value = "gaussian_process.svg")]
    picture: PathBuf,
}

/// The settings are logarithms, so that no step can make them negative.
#[derive(Module)]
struct Process {
    length: Parameter,
    height: Parameter,
    noise: Parameter,
}

impl Process {
    fn new() -> Result<Self> {
        let zero = || Parameter::new(Tensor::new(0f64, &Device::Cpu)?);
        Ok(Self { length: zero()?, height: zero()?, noise: zero()? })
    }

    /// How much the curve at each of `a` varies with the curve at each of `b`.
    fn kernel(&self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let gaps = (a.unsqueeze(1)?.broadcast_sub(b)? / self.length.exp()?)?;
        (gaps.sqr()? * -0.5)?.exp()? * self.height.exp()?.sqr()?
    }

    /// What it expects of readings at `x`, before it has seen any.
    fn prior(&self, x: &Tensor) -> Result<MultivariateNormal> {
        // The small constant keeps the matrix positive definite, however little noise it tries.
        let variance = (self.noise.exp()?.sqr()? + 1e-6)?;
        let noise = (Tensor::eye(x.dim(0)?, x.dtype(), x.device())? * variance)?;
        MultivariateNormal::new(&x.zeros_like()?, &(self.kernel(x, x)? + noise)?)
    }

    /// The curve's mean and deviation at `places`, given the readings `y` at `x`.
    fn predict(&self, x: &Tensor, y: &Tensor, places: &Tensor) -> Result<(Tensor, Tensor)> {
        let prior = self.prior(x)?;
        let whitened = |b: &Tensor| linalg::solve_triangular(prior.scale_tril(), b, false);
        let shared = whitened(&self.kernel(x, places)?)?;
        let variance = (self.height.exp()?.sqr()? - shared.sqr()?.sum(0)?)?;
        Ok((shared.t()?.mv(&whitened(y)?)?, variance.relu()?.sqrt()?))
    }
}

fn truth(x: &Tensor) -> Result<Tensor> {
    (x * 2.)?.sin()? + x * 0.3
}

fn main() -> anyhow::Result<()> {
    let Options { points, picture } = Options::parse();
    tealight::manual_seed(0);
    // No reading lies between -1 and 1, so the band should widen there.
    let x = Tensor::rand(-3f64, 3., points, &Device::Cpu)?;
    let x = (&x + x.sign()?)?;
    let y = (truth(&x)? + x.randn_like(0., NOISE)?)?;

    let process = Process::new()?;
    let mut opt = optim::Adam::new(process.parameters(), 0.1)?;
    for step in 0..=100 {
        let loss = process.prior(&x)?.log_prob(&y)?.neg()?;
        opt.step(&loss.backward()?)?;
        if step % 20 == 0 {
            println!("step {step:3}: log marginal likelihood {:.2}", -loss.to_scalar::<f64>()?);
        }
    }

    let places = Tensor::linspace(-5f64, 5., 200, &Device::Cpu)?;
    let (mean, deviation) = tealight::no_grad(|| process.predict(&x, &y, &places))?;
    let (low, high) = ((&mean - &deviation * 2.)?, (&mean + &deviation * 2.)?);
    let pairs = |x: &Tensor, y: &Tensor| -> Result<Vec<(f64, f64)>> {
        Ok(x.to_vec1()?.into_iter().zip(y.to_vec1()?).collect())
    };
    let chart = Curves::new("A Gaussian process", "x", "y")
        .band("± 2 deviations", pairs(&places, &low)?, pairs(&places, &high)?)
        .curve_through("mean", pairs(&places, &mean)?)
        .curve_through("truth", pairs(&places, &truth(&places)?)?)
        .dots("readings", pairs(&x, &y)?);
    Figure::new(1).panel(chart).save(&picture)?;
    println!("drew {}", picture.display());

    let setting = |log: &Parameter| log.exp()?.to_scalar::<f64>();
    println!("length {:.3}, height {:.3}", setting(&process.length)?, setting(&process.height)?);
    println!("learned noise {:.3} (it is {NOISE})", setting(&process.noise)?);
    Ok(())
}
