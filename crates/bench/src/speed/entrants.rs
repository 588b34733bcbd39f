//! The entrants that are written in Rust. `peers/` has the others.

use crate::workload::{self, LR, Step};
use crate::{datasets, generation};
use anyhow::{Result, bail};
use candle_nn::{Module as _, Optimizer as _};
use std::path::Path;
use std::time::Instant;
use tealight::{candle, candle::Var, mlp::Mlp, prelude::*};

/// As in `serve.py`. A third of this would cost JAX on two cores a tenth of its speed.
const TURN_SECONDS: f64 = 0.15;

/// Speaks the protocol of [`crate::race`].
pub fn serve(name: &str, input: &Path) -> Result<()> {
    // How many of the timed unit one step is.
    let mut units = 1.;
    let (check, mut step) = match name {
        "peak" => {
            units = tealight_kernels::multiply_adds(100_000) as f64;
            let spin = |_| {
                std::hint::black_box(tealight_kernels::multiply_adds(100_000));
                Ok(())
            };
            (0., Box::new(spin) as Step)
        }
        _ if generation::OWN.contains(&name) => {
            units = generation::TOKENS as f64;
            generation::enter(name, input)?
        }
        "table model" => datasets::adult(input)?,
        "predictor" | "Candle inference" => inference(name, input)?,
        _ if name.starts_with("tealight model") => crate::models::enter(name, input)?,
        _ if name.contains("perceptron") => datasets::perceptron(name, input)?,
        _ => training(name, input)?,
    };
    println!("{check}");
    let mut numbers = 1..;
    let mut run = |steps| numbers.by_ref().take(steps).try_for_each(&mut step);
    let mut steps = 1;
    for _ in std::io::stdin().lines() {
        run(steps / 2 + 1)?;
        let seconds = loop {
            let start = Instant::now();
            run(steps)?;
            let elapsed = start.elapsed().as_secs_f64();
            let seconds = elapsed / steps as f64;
            // The clock may be too coarse to see one step.
            steps = (TURN_SECONDS / seconds.max(1e-9)).ceil() as usize;
            if elapsed > TURN_SECONDS / 2. {
                break seconds;
            }
        };
        println!("{}", seconds / units);
    }
    Ok(())
}

/// A network as its users would write it, with nothing fused by hand.
#[derive(Module)]
struct OwnStruct(Vec<nn::Linear>);

impl Forward for OwnStruct {
    fn forward(&self, x: &Tensor) -> tealight::Result<Tensor> {
        self.0[1..].iter().try_fold(self.0[0].forward(x)?, |x, layer| layer.forward(&F::relu(&x)?))
    }
}

fn training(name: &str, input: &Path) -> Result<(f64, Step)> {
    type Train = Box<dyn FnMut(&Tensor, &Tensor) -> tealight::Result<f32>>;
    fn eager(net: impl Module + Forward + 'static) -> Result<Train> {
        let mut opt = optim::Adam::new(net.parameters(), LR)?;
        Ok(Box::new(move |x, y| {
            let loss = F::cross_entropy(&net.forward(x)?, y)?;
            opt.step(&loss.backward()?)?;
            loss.to_scalar()
        }))
    }

    let (net, batches) = workload::read(input)?;
    let mut train: Train = match name {
        "compiled" => {
            let (mut step, mut opt) =
                (net.compile(nn::Loss::CrossEntropy)?, optim::Adam::new(net.parameters(), LR)?);
            Box::new(move |x, y| step.run(x, y, &mut opt))
        }
        "eager" => eager(net)?,
        "own struct" => {
            let tied = |layer: &nn::Linear| nn::Linear {
                weight: layer.weight.clone(),
                bias: layer.bias.clone(),
            };
            eager(OwnStruct(net.layers().iter().map(tied).collect()))?
        }
        "Candle" => {
            let vars = net
                .parameters()
                .iter()
                .map(|p| Var::from_tensor(&p.to_candle()))
                .collect::<tealight::Result<Vec<_>>>()?;
            let net = plain_candle(vars.iter().map(|var| var.as_tensor().clone()).collect());
            let settings =
                candle_nn::ParamsAdamW { lr: LR, weight_decay: 0., ..Default::default() };
            let mut opt = candle_nn::AdamW::new(vars, settings)?;
            Box::new(move |x, y| {
                let loss =
                    candle_nn::loss::cross_entropy(&net.forward(&x.to_candle())?, &y.to_candle())?;
                opt.backward_step(&loss)?;
                loss.to_scalar()
            })
        }
        _ => bail!("there is no entrant {name:?}"),
    };
    let first_loss = train(&batches[0].0, &batches[0].1)?;
    let step = move |number: usize| {
        let (x, y) = &batches[number % batches.len()];
        Ok(train(x, y).map(drop)?)
    };
    Ok((first_loss.into(), Box::new(step)))
}

/// `tensors` are each layer's weight and then its bias.
fn plain_candle(tensors: Vec<candle::Tensor>) -> candle_nn::Sequential {
    tensors.chunks(2).fold(candle_nn::seq(), |net, pair| {
        let net = if net.is_empty() { net } else { net.add(candle_nn::Activation::Relu) };
        net.add(candle_nn::Linear::new(pair[0].clone(), Some(pair[1].clone())))
    })
}

fn inference(name: &str, input: &Path) -> Result<(f64, Step)> {
    let (net, batches): (Mlp, _) = workload::read(input)?;
    let (x, y) = batches[0].clone();
    let loss = |logits: &Tensor| F::cross_entropy(logits, &y)?.to_scalar::<f32>().map(f64::from);
    if name == "Candle inference" {
        let net = plain_candle(net.parameters().iter().map(|p| p.to_candle()).collect());
        let check = loss(&net.forward(&x.to_candle())?.into())?;
        return Ok((
            check,
            Box::new(move |number| {
                Ok(net.forward(&batches[number % batches.len()].0.to_candle()).map(drop)?)
            }),
        ));
    }
    let rows = batches
        .iter()
        .map(|(x, _)| x.flatten_all()?.to_vec1())
        .collect::<tealight::Result<Vec<_>>>()?;
    let (predictor, shape) = (net.predictor()?, net.forward(&x)?.shape().clone());
    let mut logits = vec![0.; shape.elem_count()];
    predictor.predict(&rows[0], &mut logits)?;
    let check = loss(&Tensor::from_slice(&logits, shape, &Device::Cpu)?)?;
    Ok((
        check,
        Box::new(move |number| Ok(predictor.predict(&rows[number % rows.len()], &mut logits)?)),
    ))
}
