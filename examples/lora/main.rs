//! Teaches SmolLM2 the style of a text with low-rank adapters (Hu and others, 2021), and lets it write
//! before and after. The model is by Hugging Face, under the Apache licence 2.0.
//!
//!     cargo run --release --example lora TEXT_FILE

mod config;
#[path = "../common/device.rs"]
mod device;
#[path = "../common/hub.rs"]
mod hub;
mod model;

use anyhow::{Context, anyhow, ensure};
use clap::Parser;
use config::Config;
use model::Llama;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use tealight::data::{Loader, Source};
use tealight::optim::{AdamW, Scheduler};
use tealight::{Epoch, Training, checkpoint, no_grad, prelude::*};
use tokenizers::Tokenizer;

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
/// The tokens in a window, and the windows in a batch.
const WINDOW: usize = 129;
const BATCH: usize = 2;
/// The most windows to validate on.
const HELD_OUT: usize = 16;

#[derive(Parser)]
struct Options {
    /// UTF-8 text. Its last tenth is held out
    text_file: PathBuf,
    /// A folder with the model's config.json, tokenizer.json and model.safetensors. By default they
    /// are fetched from huggingface.co
    #[arg(long)]
    model: Option<PathBuf>,
    /// How many batches to train on
    #[arg(long, default_value = "50")]
    steps: NonZeroUsize,
    /// The width of each adapter
    #[arg(long, default_value = "8")]
    rank: NonZeroUsize,
    /// How many tokens to write
    #[arg(long, default_value_t = 60)]
    tokens: usize,
    /// Where the adapters go
    #[arg(long, default_value = "adapters.safetensors")]
    output: PathBuf,
    #[arg(long, default_value = "cpu", value_parser = device::parse, help = device::HELP)]
    device: Device,
}

fn main() -> anyhow::Result<()> {
    let Options { text_file, model, steps, rank, tokens: count, output, device } = Options::parse();
    let text = std::fs::read_to_string(&text_file)
        .with_context(|| format!("cannot read {text_file:?} as UTF-8 text"))?;
    // A folder that is not there should not cost a whole run.
    tempfile::tempfile_in(Path::new(".").join(&output).with_file_name(""))
        .with_context(|| format!("cannot write {output:?}"))?;
    let folder = model.map_or_else(|| hub::fetch(MODEL, &FILES), Ok);
    let folder = folder.context("download the model yourself, and name its folder with --model")?;
    let [config, tokenizer, weights] = FILES.map(|file| folder.join(file));
    let tokenizer = Tokenizer::from_file(&tokenizer)
        .map_err(|cause| anyhow!("cannot read {tokenizer:?}: {cause}"))?;

    let tokens = encode(&tokenizer, &text)?;
    let (found, least) = (tokens.len(), 10 * WINDOW);
    ensure!(
        found >= least,
        "{text_file:?} has {found} tokens; give at least {least}, so that a tenth fills a window"
    );
    let (training, held) = tokens.split_at(found - found / 10);

    tealight::manual_seed(0);
    let mut llama = Llama::load(&Config::read(&config)?, &weights)?;
    llama.add_adapters(rank.get())?;
    llama.to_device(&device)?;
    let write = |when: &str| {
        let written = llama.generate(&held[..12], count, |logits| {
            (logits / 0.7)?.softmax(0)?.multinomial(1, true)
        })?;
        let text = tokenizer.decode(&written, true).map_err(anyhow::Error::from_boxed)?;
        // The text's own control characters would drive the terminal.
        println!("--- {when}\n{}\n", text.replace(|c: char| c.is_control() && c != '\n', " "));
        anyhow::Ok(())
    };

    write("before")?;
    let [before, after] = train(&llama, training, held, steps.get())?;
    let adapters = llama.adapters();
    checkpoint::save_tensors(adapters.iter().map(|(name, weight)| (name, weight)), &output)?;
    write("after")?;
    let numbers: usize = adapters.iter().map(|(_, weight)| weight.elem_count()).sum();
    println!("saved {numbers} numbers to {output:?}");
    println!("validation loss {after:.2}, from {before:.2}");
    Ok(())
}

/// Many lines at a time, since the tokenizer needs far more memory than the text that it is given.
fn encode(tokenizer: &Tokenizer, text: &str) -> anyhow::Result<Vec<u32>> {
    let mut tokens = Vec::new();
    for lines in Vec::from_iter(text.trim_start_matches('\u{feff}').lines()).chunks(10_000) {
        let encoded = tokenizer.encode_fast(lines.join("\n") + "\n", false);
        tokens.extend(encoded.map_err(anyhow::Error::from_boxed)?.get_ids());
    }
    Ok(tokens)
}

/// Batches of at `most` windows, which are spread evenly over `tokens`.
fn windows(tokens: &[u32], most: usize) -> Result<Loader<impl Source<Batch = Tensor>>> {
    let count = most.min(tokens.len() / WINDOW);
    Loader::from_fn(count, BATCH, move |rows| {
        let windows = rows.iter().flat_map(|row| &tokens[row * (tokens.len() / count)..][..WINDOW]);
        Tensor::from_iter(windows.copied(), &Device::Cpu)?.reshape((rows.len(), WINDOW))
    })
}

/// Returns the validation loss before and after.
fn train(llama: &Llama, training: &[u32], held: &[u32], steps: usize) -> Result<[f32; 2]> {
    let mut loader = windows(training, usize::MAX)?.shuffle();
    let mut held = windows(held, HELD_OUT)?.drop_last();
    let losses = held.batches().map(|batch| no_grad(|| llama.loss(&batch?))?.to_scalar::<f32>());
    let before = losses.sum::<Result<f32>>()? / held.batches_per_epoch() as f32;

    let mut opt = AdamW::new(llama.adapters().into_iter().map(|(_, weight)| weight), 2e-3)?;
    // Up for five steps, and then down to nothing.
    let factor = move |step| ((step + 1) as f64 / 5.).min(1. - step as f64 / steps as f64);
    let training = Training {
        epochs: usize::MAX,
        max_steps: Some(steps),
        clip_norm: Some(1.),
        schedule: Some(Scheduler::from_fn(&mut opt, factor)?),
        schedule_each_batch: true,
        progress: true,
        ..Default::default()
    };
    let mut after = before;
    let report = |epoch: &mut Epoch| {
        after = epoch.validation_loss.unwrap_or(after);
        println!(
            "epoch {}: training loss {:.2}, validation loss {after:.2}\n",
            epoch.number, epoch.loss
        );
        Ok(())
    };
    tealight::fit_with(
        llama,
        &mut loader,
        Some(&mut held),
        &mut opt,
        &training,
        |batch| llama.loss(batch),
        report,
    )?;
    Ok([before, after])
}
