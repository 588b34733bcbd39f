//! Fine-tunes a pretrained ResNet-18 on a folder of images that has a subfolder for each class.
//!
//!     cargo run --release --example fine_tune FOLDER

mod resnet;
mod weights;

use clap::Parser;
use indicatif::ProgressBar;
use resnet::ResNet18;
use std::path::PathBuf;
use tealight::data::{ImageFolder, random_flip, random_shift};
use tealight::prelude::*;

const BATCH: usize = 16;

#[derive(Parser)]
struct Options {
    /// PNG and JPEG files, in a subfolder for each class
    folder: PathBuf,
    /// The model.safetensors of timm/resnet18.a1_in1k. By default it is fetched from huggingface.co
    #[arg(long)]
    weights: Option<PathBuf>,
    /// How often to go through the images
    #[arg(long, default_value_t = 3)]
    epochs: usize,
    /// The side that the images are scaled to
    #[arg(long, default_value_t = 224)]
    size: usize,
    /// Where the new weights go
    #[arg(long, default_value = "fine_tuned.safetensors")]
    output: PathBuf,
}

/// By ImageNet's means and deviations, as in pretraining.
fn standardised(images: &Tensor) -> Result<Tensor> {
    let by_channel = |numbers: [f32; 3]| Tensor::from_slice(&numbers, (3, 1, 1), &Device::Cpu);
    (images - by_channel([0.485, 0.456, 0.406])?)? / by_channel([0.229, 0.224, 0.225])?
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let folder = ImageFolder::open(&options.folder, options.size)?;
    println!("{} images of {:?}", folder.paths().len(), folder.classes());
    if let skipped @ [first, ..] = folder.skipped() {
        println!("left out {} other file(s), such as {first:?}", skipped.len());
    }

    tealight::manual_seed(0);
    let mut net = ResNet18::new(1000)?;
    net.load(options.weights.map_or_else(weights::fetch, Ok)?)?;
    net.fc = nn::Linear::new(512, folder.classes().len())?;

    let (train, validation) = folder.split(0.2)?;
    let mut loader = train.loader(BATCH)?.shuffle().drop_last();
    let steps = options.epochs.saturating_mul(loader.batches_per_epoch());
    let mut opt = optim::AdamW::new(net.parameters(), 1e-3)?;
    let mut schedule = optim::Scheduler::cosine(&mut opt, steps, 0.)?;

    let bar = ProgressBar::new(steps as u64);
    for epoch in 1..=options.epochs {
        net.train();
        for batch in loader.batches() {
            let (x, y) = batch?;
            let x = random_shift(&random_flip(&standardised(&x)?)?, options.size / 16)?;
            opt.step(&F::cross_entropy(&net.forward(&x)?, &y)?.backward()?)?;
            schedule.step(&mut opt)?;
            bar.inc(1);
        }
        net.eval();
        let mut hits = 0.;
        for batch in validation.loader(BATCH)?.batches() {
            let (x, y) = batch?;
            let logits = tealight::no_grad(|| net.forward(&standardised(&x)?))?;
            hits +=
                logits.argmax(1)?.eq(&y)?.to_dtype(DType::F32)?.sum_all()?.to_scalar::<f32>()?;
        }
        net.save(&options.output)?;
        let accuracy = hits / validation.paths().len() as f32;
        bar.suspend(|| println!("epoch {epoch}: validation accuracy {accuracy:.4}"));
    }
    bar.finish_and_clear();
    println!("saved {}", options.output.display());
    Ok(())
}
