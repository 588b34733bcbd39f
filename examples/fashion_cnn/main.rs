//! Trains a convolutional network on Fashion-MNIST, and draws its filters and its worst mistakes.
//!
//!     cargo run --release --example fashion_cnn

#[path = "../common/device.rs"]
mod device;
#[path = "../fashion_mnist/data.rs"]
mod fashion_mnist;
mod model;

use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use model::Net;
use std::path::{Path, PathBuf};
use tealight::data::{Loader, Split, random_shift, split};
use tealight::{plot::ImageGrid, prelude::*};

const CLASSES: [&str; 10] = [
    "T-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle boot",
];

#[derive(Parser)]
struct Options {
    /// The folder with the four IDX files
    #[arg(default_value = fashion_mnist::DEBIAN_FOLDER)]
    folder: PathBuf,
    /// How often to go through the images
    #[arg(long, default_value_t = 8)]
    epochs: usize,
    /// How many of the training images to use. A twentieth of them is held out
    #[arg(long, default_value_t = 60_000)]
    images: usize,
    /// Where filters.svg and mistakes.svg go
    #[arg(long, default_value = ".")]
    pictures: PathBuf,
    #[arg(long, default_value = "cpu", value_parser = device::parse, help = device::HELP)]
    device: Device,
    /// Where to write the trained network as an ONNX file
    #[arg(long)]
    onnx: Option<PathBuf>,
}

/// The log-probabilities of the classes, on the CPU.
fn predict(net: &Net, images: &Tensor) -> Result<Tensor> {
    tealight::predict(net, images)?.log_softmax(1)?.to_device(&Device::Cpu)
}

fn accuracy(scores: &Tensor, labels: &Tensor) -> Result<f32> {
    scores.argmax(1)?.eq(labels)?.to_dtype(DType::F32)?.mean_all()?.to_scalar()
}

/// The images whose right class got the least probability.
fn draw_mistakes(images: &Tensor, labels: &Tensor, scores: &Tensor, path: &Path) -> Result<()> {
    let surprise = scores.gather(&labels.unsqueeze(1)?, 1)?.squeeze(1)?.neg()?;
    let (_, worst) = surprise.topk(24, 0)?;
    let names = |classes: &Tensor| {
        Ok::<_, tealight::Error>(
            classes
                .index_select(&worst, 0)?
                .to_vec1::<u32>()?
                .into_iter()
                .map(|class| CLASSES[class as usize]),
        )
    };
    let captions = names(labels)?
        .zip(names(&scores.argmax(1)?)?)
        .map(|(label, guess)| format!("label: {label}\nguess: {guess}"));
    ImageGrid::new("The worst mistakes", &images.index_select(&worst, 0)?)?
        .columns(6)
        .captions(captions)
        .save(path)
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    std::fs::create_dir_all(&options.pictures)?;
    let [(x, y), (test_x, test_y)] = fashion_mnist::load(&options.folder)?;
    let (x, test_x) = (x.reshape(((), 1, 28, 28))?, test_x.reshape(((), 1, 28, 28))?);

    tealight::manual_seed(0);
    let count = options.images.min(x.dim(0)?);
    let Split { train, validation, .. } =
        split(&x.narrow(0, 0, count)?, &y.narrow(0, 0, count)?, 0.05)?;
    let mut loader =
        Loader::new(&train.0, &train.1, 64)?.shuffle().drop_last().to_device(&options.device);
    let steps = options.epochs.saturating_mul(loader.batches_per_epoch());

    let net = Net::new()?;
    net.to_device(&options.device)?;
    let criterion = nn::Loss::CrossEntropy.with().label_smoothing(0.1);
    let mut opt = optim::AdamW::new(net.parameters(), 1e-3)?.weight_decay(0.05);
    let mut schedule = optim::Scheduler::one_cycle(&mut opt, 6e-3, steps)?;

    let style = ProgressStyle::with_template("{wide_bar} {eta} left, {msg}")?;
    let bar = ProgressBar::new(steps as u64).with_style(style);
    for epoch in 1..=options.epochs {
        for batch in loader.batches() {
            let (x, y) = batch?;
            let loss = criterion.forward(&net.forward(&random_shift(&x, 1)?)?, &y)?;
            opt.step(&loss.backward()?)?;
            schedule.step(&mut opt)?;
            bar.set_message(format!("loss {:.3}", loss.to_scalar::<f32>()?));
            bar.inc(1);
        }
        let accuracy = accuracy(&predict(&net, &validation.0)?, &validation.1)?;
        let time = bar.elapsed();
        bar.suspend(|| {
            println!("epoch {epoch}: validation accuracy {accuracy:.4} after {time:.0?}")
        });
    }
    bar.finish_and_clear();

    let scores = predict(&net, &test_x)?;
    let [filters, mistakes] =
        ["filters.svg", "mistakes.svg"].map(|name| options.pictures.join(name));
    ImageGrid::new("The first layer's filters", &net.first.weight)?.columns(8).save(&filters)?;
    draw_mistakes(&test_x, &test_y, &scores, &mistakes)?;
    println!("drew {} and {}", filters.display(), mistakes.display());
    if let Some(path) = &options.onnx {
        tealight::onnx::export(&net, &test_x.i(..1)?.to_device(&options.device)?)?.save(path)?;
        println!("wrote {}", path.display());
    }
    println!("test accuracy {:.4}", accuracy(&scores, &test_y)?);
    Ok(())
}
