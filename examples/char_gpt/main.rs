//! Trains a GPT on the characters of a text, with nanoGPT's recipe for a CPU, and lets it write.
//!
//!     cargo run --release --example char_gpt TEXT_FILE [STEPS] [--device cuda]

#[path = "../common/device.rs"]
mod device;
mod model;

use anyhow::{Context, ensure};
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use model::{CONTEXT, Gpt};
use std::collections::BTreeSet;
use std::path::PathBuf;
use tealight::optim::{AdamW, Scheduler};
use tealight::{no_grad, prelude::*, randint};

const BATCH: usize = 12;

#[derive(Parser)]
struct Options {
    /// UTF-8 text. Its last tenth is held out
    text_file: PathBuf,
    /// How many batches to train on: 20 or more
    #[arg(default_value_t = 2000)]
    steps: usize,
    #[arg(long, default_value = "cpu", value_parser = device::parse, help = device::HELP)]
    device: Device,
}

fn main() -> anyhow::Result<()> {
    let Options { text_file: path, steps, device } = Options::parse();
    ensure!(steps >= 20, "{steps} steps leave no room for the warm-up; give 20 or more");
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {path:?} as UTF-8 text"))?;

    let alphabet = Vec::from_iter(BTreeSet::from_iter(text.chars()));
    let codes =
        Vec::from_iter(text.chars().map(|c| alphabet.partition_point(|&other| other < c) as u32));
    let (count, least) = (codes.len(), 10 * (CONTEXT + 1));
    ensure!(
        count >= least,
        "{path:?} has {count} characters; give at least {least}, so that a tenth fills the context"
    );
    let (training, validation) = codes.split_at(count - count / 10);

    tealight::manual_seed(0);
    let gpt = Gpt::new(alphabet.len())?;
    gpt.to_device(&device)?;
    train(&gpt, training, steps)?;
    // The text's own control characters would drive the terminal.
    let shown = |c: char| if c.is_control() && c != '\n' { ' ' } else { c };
    let sample = continued(&gpt, &validation[..1], steps.min(400))?;
    println!(
        "\n{}\n",
        String::from_iter(sample.iter().map(|&code| shown(alphabet[code as usize])))
    );
    println!("validation loss {:.4}", no_grad(|| loss_over(&gpt, validation))?);
    Ok(())
}

/// The mean loss of guessing each character but the first, in `windows` of one length.
fn loss(gpt: &Gpt, windows: &[&[u32]]) -> Result<Tensor> {
    // The codes stay on the CPU, where checking them keeps no GPU waiting.
    let all = Tensor::from_vec(windows.concat(), (windows.len(), ()), &Device::Cpu)?;
    let time = all.dim(1)? - 1;
    let logits = gpt.forward(&all.narrow(1, 0, time)?)?;
    F::cross_entropy(&logits.flatten_to(1)?, &all.narrow(1, 1, time)?.flatten_all()?)
}

fn train(gpt: &Gpt, text: &[u32], steps: usize) -> anyhow::Result<()> {
    let parameters = gpt.parameters();
    let (matrices, scales) = parameters.iter().cloned().partition(|p| p.rank() == 2);
    let group = |members: Vec<_>, decay| {
        AdamW::new(members, 1e-3).map(|it| it.betas(0.9, 0.99).weight_decay(decay))
    };
    let mut opt = group(matrices, 0.1)?.group(group(scales, 0.)?)?;
    let rise = steps / 20;
    let warmup = Scheduler::linear_warmup(&mut opt, 1. / (rise + 1) as f64, rise)?;
    let mut schedule =
        warmup.then(rise, Scheduler::cosine(&mut opt, steps - rise, 1e-4)?, &mut opt)?;

    let style = ProgressStyle::with_template("step {pos}/{len} {wide_bar} {eta} left")?;
    let (bar, mut total) = (ProgressBar::new(steps as u64).with_style(style), 0.);
    for step in 1..=steps {
        let starts = randint(0, (text.len() - CONTEXT) as i64, BATCH)?.to_vec1::<i64>()?;
        let loss = loss(
            gpt,
            &Vec::from_iter(starts.iter().map(|&start| &text[start as usize..][..=CONTEXT])),
        )?;
        let mut grads = loss.backward()?;
        optim::clip_grad_norm(&parameters, &mut grads, 1.)?;
        opt.step(&grads)?;
        schedule.step(&mut opt)?;

        total += loss.to_scalar::<f32>()?;
        if step % (2 * rise) == 0 {
            let mean = std::mem::take(&mut total) / (2 * rise) as f32;
            bar.suspend(|| println!("step {step:4}  training loss {mean:.4}"));
        }
        bar.inc(1);
    }
    bar.finish_and_clear();
    println!("{steps} steps in {:.1?}", bar.elapsed());
    Ok(())
}

/// The mean loss over all of `text`, read in windows that follow one another.
fn loss_over(gpt: &Gpt, text: &[u32]) -> Result<f64> {
    let window = |start| &text[start..text.len().min(start + CONTEXT + 1)];
    let (windows, mut total) =
        (Vec::from_iter((0..text.len() - 1).step_by(CONTEXT).map(window)), 0.);
    for batch in windows.chunk_by(|a, b| a.len() == b.len()).flat_map(|alike| alike.chunks(BATCH)) {
        let guesses = batch.len() * (batch[0].len() - 1);
        total += f64::from(loss(gpt, batch)?.to_scalar::<f32>()?) * guesses as f64;
    }
    Ok(total / (text.len() - 1) as f64)
}

/// `start`, and `count` more characters that are drawn one by one.
fn continued(gpt: &Gpt, start: &[u32], count: usize) -> Result<Vec<u32>> {
    const TEMPERATURE: f64 = 0.8;
    let mut text = start.to_vec();
    for _ in 0..count {
        let recent = &text[text.len().saturating_sub(CONTEXT)..];
        let logits = no_grad(|| gpt.forward(&Tensor::new(recent, &Device::Cpu)?.unsqueeze(0)?))?;
        let chances = (logits.get(0)?.get(recent.len() - 1)? / TEMPERATURE)?.softmax(0)?;
        text.extend(chances.multinomial(1, true)?.to_vec1::<u32>()?);
    }
    Ok(text)
}
