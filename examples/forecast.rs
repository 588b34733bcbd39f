//! An LSTM learns a noisy series with a daily and a weekly rhythm, and draws its forecast of a week.
//!
//!     cargo run --release --example forecast [OUT.svg]

use std::f32::consts::TAU;
use tealight::plot::{Curves, Figure};
use tealight::{no_grad, prelude::*, randint, randn};

const WEEK: usize = 7 * 24;
const STEPS: usize = 400;

#[derive(Module)]
struct Forecaster {
    lstm: nn::Lstm,
    head: nn::Linear,
}

impl Forecaster {
    /// Reads `past`, and then goes on for `hours` with each guess as its next input.
    fn forecast(&self, past: &Tensor, hours: usize) -> Result<Tensor> {
        let (outputs, mut state) = self.lstm.run(&past.reshape((1, (), 1))?, None)?;
        let mut guesses = vec![outputs.get_on_dim(1, past.elem_count() - 1)?.apply(&self.head)?];
        for hour in 1..hours {
            let (output, next) = self.lstm.step(&guesses[hour - 1], Some(state))?;
            guesses.push(output.apply(&self.head)?);
            state = next;
        }
        Tensor::cat(&guesses, 0)?.flatten_all()
    }
}

fn main() -> anyhow::Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("forecast.svg".into());
    tealight::manual_seed(0);
    let wave = |hour: usize, period: usize| (TAU * hour as f32 / period as f32).sin();
    let clean = Tensor::from_iter(
        (0..12 * WEEK).map(|hour| wave(hour, 24) + 0.7 * wave(hour, WEEK)),
        &Device::Cpu,
    )?;
    let series = (&clean + randn(clean.shape())? * 0.05)?;
    let (past, future) = (series.narrow(0, 0, 11 * WEEK)?, series.narrow(0, 11 * WEEK, WEEK)?);

    let net =
        Forecaster { lstm: nn::Lstm::new(1, 32)?.batch_first(), head: nn::Linear::new(32, 1)? };
    let mut opt = optim::Adam::new(net.parameters(), 0.02)?;
    let mut schedule = optim::Scheduler::cosine(&mut opt, STEPS, 0.)?;
    let windows = past.unfold(0, WEEK + 1, 1)?.unsqueeze(2)?;
    for _ in 0..STEPS {
        let batch = windows.index_select(&randint(0, windows.dim(0)? as i64, 16)?, 0)?;
        let guesses = batch.narrow(1, 0, WEEK)?.apply(&net.lstm)?.apply(&net.head)?;
        opt.step(&F::mse_loss(&guesses, &batch.narrow(1, 1, WEEK)?)?.backward()?)?;
        schedule.step(&mut opt)?;
    }

    let last_week = past.narrow(0, 10 * WEEK, WEEK)?;
    let forecast = no_grad(|| net.forecast(&last_week, WEEK))?;
    let curves = Curves::new("A week ahead", "hour", "value")
        .curve("series", Tensor::cat(&[&last_week, &future], 0)?.to_vec1::<f32>()?)
        .curve("forecast", [vec![f32::NAN; WEEK], forecast.to_vec1()?].concat());
    Figure::new(1).panel(curves).save(&path)?;

    let error = |guess: &Tensor| F::l1_loss(guess, &future)?.to_scalar::<f32>();
    let (own, naive) = (error(&forecast)?, error(&past.narrow(0, 11 * WEEK - 24, 24)?.repeat(7)?)?);
    println!("wrote {}", path.display());
    println!("mean error {own:.3}, against {naive:.3} for repeating the last day");
    anyhow::ensure!(own < naive, "the LSTM did not learn the weekly rhythm");
    Ok(())
}
