//! A convolutional GAN: one network forges Fashion-MNIST, and another learns to catch it out.
//!
//!     cargo run --release --example gan

use clap::Parser;
use std::path::PathBuf;
use tealight::data::{Loader, read_idx};
use tealight::nn::Activation::{LeakyRelu, Relu, Tanh};
use tealight::{no_grad, plot::ImageGrid, prelude::*, randn};

const NOISE: usize = 32;
const BATCH: usize = 32;

#[derive(Parser)]
struct Options {
    /// The folder with the IDX files
    #[arg(default_value = "/usr/share/datasets/fashion-mnist")]
    folder: PathBuf,
    /// How many batches to train on
    #[arg(long, default_value_t = 2500)]
    steps: usize,
    /// Where the picture goes
    #[arg(long, default_value = "gan.svg")]
    picture: PathBuf,
}

fn main() -> anyhow::Result<()> {
    let Options { folder, steps, picture } = Options::parse();
    let pixels = read_idx(folder.join("train-images-idx3-ubyte.gz"))?.to_dtype(DType::F32)?;
    let images = pixels.unsqueeze(1)?.affine(2. / 255., -1.)?;
    let labels = read_idx(folder.join("train-labels-idx1-ubyte.gz"))?;

    tealight::manual_seed(0);
    // From one pixel of noise to 7 x 7, 14 x 14 and 28 x 28.
    let generator = nn::Sequential::new()
        .add(nn::ConvTranspose2d::new(NOISE, 64, 7)?.without_bias())
        .add(nn::BatchNorm2d::new(64)?)
        .add(Relu)
        .add(nn::ConvTranspose2d::new(64, 32, 4)?.stride(2).padding(1).without_bias())
        .add(nn::BatchNorm2d::new(32)?)
        .add(Relu)
        .add(nn::ConvTranspose2d::new(32, 1, 4)?.stride(2).padding(1))
        .add(Tanh);
    let discriminator = nn::Sequential::new()
        .add(nn::Conv2d::new(1, 32, 4)?.stride(2).padding(1))
        .add(LeakyRelu(0.2))
        .add(nn::Conv2d::new(32, 64, 4)?.stride(2).padding(1).without_bias())
        .add(nn::BatchNorm2d::new(64)?)
        .add(LeakyRelu(0.2))
        .add(nn::Flatten)
        .add(nn::Linear::new(64 * 7 * 7, 1)?);
    let forge = |count| generator.forward(&randn((count, NOISE, 1, 1))?);
    // The loss of calling these images real (1) or forged (0).
    let loss = |images: &Tensor, verdict: f32| {
        let logits = discriminator.forward(images)?;
        F::binary_cross_entropy_with_logits(
            &logits,
            &Tensor::full(verdict, logits.shape(), &Device::Cpu)?,
        )
    };

    let adam = |net: &nn::Sequential| {
        optim::Adam::new(net.parameters(), 1e-3).map(|opt| opt.betas(0.5, 0.999))
    };
    let (mut forger, mut judge) = (adam(&generator)?, adam(&discriminator)?);
    let mut loader = Loader::new(&images, &labels, BATCH)?.shuffle().drop_last();
    let real = images.narrow(0, 0, 500)?;
    for step in 0..steps {
        if step % 500 == 0 {
            println!("step {step}: pixel gap {:.3}", gap(&no_grad(|| forge(500))?, &real)?);
        }
        let ((batch, _), forged) = (loader.next_batch()?, forge(BATCH)?);
        judge.step(&(loss(&batch, 1.)? + loss(&forged.detach(), 0.)?)?.backward()?)?;
        forger.step(&loss(&forged, 1.)?.backward()?)?;
    }

    let forged = no_grad(|| forge(500))?;
    ImageGrid::new("Forged clothes", &forged.narrow(0, 0, 60)?)?.columns(10).save(&picture)?;
    println!("drew {}", picture.display());
    println!("pixel gap {:.3}", gap(&forged, &real)?);
    Ok(())
}

/// How far apart two sets are in each pixel's mean and spread. Forging one image only would keep it wide.
fn gap(a: &Tensor, b: &Tensor) -> Result<f32> {
    let (means, spreads) = ((a.mean(0)? - b.mean(0)?)?, (a.std(0)? - b.std(0)?)?);
    (means.abs()? + spreads.abs()?)?.mean_all()?.to_scalar()
}
