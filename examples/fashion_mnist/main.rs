//! Trains 784-256-10 on Fashion-MNIST through the compiled step.
//!
//!     cargo run --release --example fashion_mnist [FOLDER]

mod data;

use indicatif::{ProgressBar, ProgressStyle};
use tealight::mlp::{Mlp, Training};
use tealight::prelude::*;

fn main() -> anyhow::Result<()> {
    let folder = std::env::args_os().nth(1).unwrap_or(data::DEBIAN_FOLDER.into());
    let [(x, y), (test_x, test_y)] = data::load(folder.as_ref())?;

    tealight::manual_seed(0);
    let net = Mlp::new(&[784, 256, 10], nn::Activation::Relu)?;
    let training = Training { epochs: 10, batch_size: 128, ..Default::default() };
    let mut opt = optim::Adam::new(net.parameters(), 1e-3)?;
    let mut schedule = optim::Scheduler::cosine(&mut opt, training.epochs, 0.)?;

    let style = ProgressStyle::with_template("epoch {pos}/{len} {wide_bar} {msg}")?;
    let bar = ProgressBar::new(training.epochs as u64).with_style(style);
    net.fit(&x, &y, &mut opt, &training, |epoch| {
        bar.set_message(format!("loss {:.4}", epoch.loss));
        bar.inc(1);
        schedule.step(epoch.optimizer)
    })?;
    bar.finish_and_clear();
    println!("{} epochs of {} images in {:.1?}", training.epochs, x.dim(0)?, bar.elapsed());

    let guesses = tealight::no_grad(|| net.forward(&test_x))?.argmax(1)?;
    let accuracy = guesses.eq(&test_y)?.to_dtype(DType::F32)?.mean_all()?.to_scalar::<f32>()?;
    println!("test accuracy {accuracy:.4}");
    Ok(())
}
