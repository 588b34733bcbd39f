//! What crosses between the host and the device, as the stand-in counts it.

use crate::{gpu, steps};
use std::collections::BTreeMap;
use tealight::{prelude::*, randint, randn};

/// For each kind of call: how many, and their bytes or numbers.
type Log = BTreeMap<String, (usize, usize)>;

/// The stand-in makes Candle's module of this name public, and that then hides this one.
#[allow(dead_code)]
mod dummy_metal_backend {
    pub fn take_log() -> super::Log {
        panic!("only the stand-in counts calls; run scripts/check-gpu stand-in")
    }
}

#[derive(Debug)]
struct Traffic {
    uploaded: usize,
    downloads: usize,
    downloaded: usize,
    turns: usize,
    launches: usize,
}

fn traffic<T>(body: impl FnOnce() -> Result<T>) -> Result<Traffic> {
    #[allow(unused_imports)]
    use tealight::candle::*;
    dummy_metal_backend::take_log();
    body()?;
    let log: Log = dummy_metal_backend::take_log();
    let of = |key: &str| log.get(key).copied().unwrap_or_default();
    let launches =
        log.iter().filter(|(key, _)| key.starts_with("launch")).map(|(_, it)| it.0).sum();
    let (downloads, downloaded) = of("download");
    Ok(Traffic { uploaded: of("upload").1, downloads, downloaded, turns: of("turns").1, launches })
}

fn stays_on_the_device(name: &str, step: fn(&Device) -> Result<steps::Step>) -> Result<()> {
    tealight::manual_seed(0);
    let mut step = step(gpu())?;
    let seen = traffic(|| step().map(|loss| assert!(loss.is_finite() && loss > 1., "{loss}")))?;
    println!("{name}: {seen:?}");
    assert!(seen.launches > 100 && seen.uploaded < 20_000 && seen.turns < 5_000, "{seen:?}");
    assert!(seen.downloads <= 4 && seen.downloaded <= 64, "{seen:?}");
    Ok(())
}

macro_rules! steps {
    ($($name:ident),*) => {$(
        #[test]
        #[ignore = "needs the stand-in"]
        fn $name() -> Result<()> {
            stays_on_the_device(stringify!($name), steps::$name)
        }
    )*};
}

steps!(char_gpt, fashion_cnn, lstm, encoder);

#[test]
#[ignore = "needs the stand-in"]
fn a_view_crosses_without_the_rest_of_its_storage() -> Result<()> {
    let all = randn((100, 10))?;
    assert_eq!(traffic(|| all.narrow(0, 5, 2)?.to_device(gpu()))?.uploaded, 80);
    let all = all.to_device(gpu())?;
    assert_eq!(traffic(|| all.get_on_dim(1, 3)?.to_vec1::<f32>())?.downloaded, 400);
    Ok(())
}

#[test]
#[ignore = "needs the stand-in"]
fn powers_integers_and_one_hot_move_a_few_numbers() -> Result<()> {
    let (x, n) = (randn(1000)?.to_device(gpu())?, randint(0, 9, 1000)?.to_device(gpu())?);
    let seen = traffic(|| {
        x.pow(&x)?;
        F::one_hot(&((&n * &n)? + 1)?.remainder(7)?, 7)?.to_dtype(DType::BF16)
    })?;
    assert!(seen.uploaded < 100 && seen.downloaded < 200, "{seen:?}");
    Ok(())
}

#[test]
#[ignore = "needs the stand-in"]
fn adamw_takes_few_launches_for_each_tensor() -> Result<()> {
    let parameter = |_| Parameter::new(randn((3, 4))?.to_device(gpu())?);
    let all = (0..27).map(parameter).collect::<Result<Vec<_>>>()?;
    let grads = Tensor::stack(&Vec::from_iter(all.iter().map(|it| &**it)), 0)?.sqr()?.backward()?;
    let mut opt = optim::AdamW::new(all, 1e-3)?;
    let seen = traffic(|| opt.step(&grads))?;
    println!("AdamW: {seen:?}");
    assert!(seen.launches < 200 && seen.downloads == 0, "{seen:?}");
    Ok(())
}
