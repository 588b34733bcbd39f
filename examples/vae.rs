//! A variational autoencoder: it squeezes Fashion-MNIST into 16 numbers, and invents new clothes.
//!
//!     cargo run --release --example vae

use clap::Parser;
use std::path::PathBuf;
use tealight::data::{Loader, read_idx};
use tealight::{distributions::Normal, mlp::Mlp, plot::ImageGrid, prelude::*, randn};

const CODE: usize = 16;

#[derive(Parser)]
struct Options {
    /// The folder with the IDX files
    #[arg(default_value = "/usr/share/datasets/fashion-mnist")]
    folder: PathBuf,
    /// How many batches to train on
    #[arg(long, default_value_t = 3000)]
    steps: usize,
    /// Where the picture goes
    #[arg(long, default_value = "vae.svg")]
    picture: PathBuf,
}

#[derive(Module)]
struct Vae {
    encoder: Mlp,
    decoder: Mlp,
}

impl Vae {
    /// Where each image's code probably lies.
    fn encode(&self, images: &Tensor) -> Result<Normal> {
        let halves = self.encoder.forward(images)?.chunk(2, 1)?;
        Normal::new(&halves[0], &halves[1].exp()?)
    }

    fn decode(&self, codes: &Tensor) -> Result<Tensor> {
        self.decoder.forward(codes)?.sigmoid()
    }

    /// The nats that an image takes: to say its code, and then to mend what the decoder makes of that.
    fn loss(&self, images: &Tensor) -> Result<Tensor> {
        let code = self.encode(images)?;
        let prior = Normal::new(&code.mean().zeros_like()?, &code.mean().ones_like()?)?;
        let to_say = code.kl_divergence(&prior)?.sum(1)?.mean_all()?;
        let logits = self.decoder.forward(&code.rsample()?)?;
        to_say + F::binary_cross_entropy_with_logits(&logits, images)? * 784.
    }
}

fn main() -> anyhow::Result<()> {
    let Options { folder, steps, picture } = Options::parse();
    let read = |name| read_idx(folder.join(name))?.to_dtype(DType::F32)?.flatten_from(1)? / 255.;
    let (train, test) = (read("train-images-idx3-ubyte.gz")?, read("t10k-images-idx3-ubyte.gz")?);

    tealight::manual_seed(0);
    let vae = Vae {
        encoder: Mlp::new(&[784, 400, 2 * CODE], nn::Activation::Relu)?,
        decoder: Mlp::new(&[CODE, 400, 784], nn::Activation::Relu)?,
    };
    let test_loss = || tealight::no_grad(|| vae.loss(&test))?.to_scalar::<f32>();
    let mut opt = optim::Adam::new(vae.parameters(), 2e-3)?;
    let mut schedule = optim::Scheduler::cosine(&mut opt, steps, 0.)?;
    // An autoencoder's target is its input.
    let mut loader = Loader::new(&train, &train, 128)?.shuffle();
    for step in 0..steps {
        if step % 1000 == 0 {
            println!("step {step}: {:.1} nats an image", test_loss()?);
        }
        let (images, _) = loader.next_batch()?;
        opt.step(&vae.loss(&images)?.backward()?)?;
        schedule.step(&mut opt)?;
    }

    let shown = test.narrow(0, 0, 10)?;
    let (rebuilt, invented) =
        (vae.decode(vae.encode(&shown)?.mean())?, vae.decode(&randn((30, CODE))?)?);
    let images = Tensor::cat(&[shown, rebuilt, invented], 0)?.reshape(((), 28, 28))?;
    let title = "Test images, the same rebuilt from their codes, and three rows from random codes";
    ImageGrid::new(title, &images)?.columns(10).save(&picture)?;
    println!("drew {}", picture.display());
    println!("test loss {:.1} nats an image", test_loss()?);
    Ok(())
}
