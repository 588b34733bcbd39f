//! An LSTM reads a week of a noisy series with two rhythms, forecasts the next three days, and draws them.
//!
//!     cargo run --release --example forecast [OUT.svg]

use std::f32::consts::TAU;
use tealight::plot::{Curves, Figure};
use tealight::{no_grad, prelude::*, randint, randn};

/// The hours that it reads, and that it forecasts.
const PAST: usize = 7 * 24;
const AHEAD: usize = 3 * 24;
const STEPS: usize = 600;

#[derive(Module)]
struct Forecaster {
    lstm: nn::Lstm,
    head: nn::Linear,
}

impl Forward for Forecaster {
    /// From `[batch, PAST]` to `[batch, AHEAD]`, through what the LSTM remembers at the end.
    fn forward(&self, past: &Tensor) -> Result<Tensor> {
        let (_, (last, _)) = self.lstm.run(&past.unsqueeze(2)?, None)?;
        last.squeeze(0)?.apply(&self.head)
    }
}

fn main() -> anyhow::Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("forecast.svg".into());
    tealight::manual_seed(0);
    let wave = |hour: u16, period: f32| (TAU * f32::from(hour) / period).sin();
    let clean = (0..3000).map(|hour| wave(hour, 24.) + 0.7 * wave(hour, 107.));
    let series = (Tensor::from_iter(clean, &Device::Cpu)? + randn(3000)? * 0.1)?;

    // The last window is the test, and no window that overlaps its future is trained on.
    let windows = series.unfold(0, PAST + AHEAD, 1)?;
    let (past, future) = (windows.narrow(1, 0, PAST)?, windows.narrow(1, PAST, AHEAD)?);
    let test = windows.dim(0)? - 1;

    let net =
        Forecaster { lstm: nn::Lstm::new(1, 32)?.batch_first(), head: nn::Linear::new(32, AHEAD)? };
    let mut opt = optim::Adam::new(net.parameters(), 0.02)?;
    let mut schedule = optim::Scheduler::cosine(&mut opt, STEPS, 0.)?;
    for _ in 0..STEPS {
        let rows = randint(0, (test - AHEAD) as i64, 16)?;
        let loss = F::mse_loss(
            &net.forward(&past.index_select(&rows, 0)?)?,
            &future.index_select(&rows, 0)?,
        )?;
        opt.step(&loss.backward()?)?;
        schedule.step(&mut opt)?;
    }

    let forecast = no_grad(|| net.forward(&past.narrow(0, test, 1)?))?.squeeze(0)?;
    let curves = Curves::new("Three days ahead", "hour", "value")
        .curve("series", windows.get(test)?.to_vec1::<f32>()?)
        .curve("forecast", [vec![f32::NAN; PAST], forecast.to_vec1()?].concat());
    Figure::new(1).panel(curves).save(&path)?;
    println!("wrote {}", path.display());

    let error = |guess: &Tensor| F::l1_loss(guess, &future.get(test)?)?.to_scalar::<f32>();
    let last_day = past.get(test)?.narrow(0, PAST - 24, 24)?;
    let (own, naive) = (error(&forecast)?, error(&last_day.repeat(AHEAD / 24)?)?);
    println!("mean error {own:.3}, against {naive:.3} for repeating the last day");
    anyhow::ensure!(own < naive / 2., "the LSTM did not learn the slow rhythm");
    Ok(())
}
