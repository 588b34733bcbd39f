//! Whole models, trained by eager code as a user writes it, beside the same in PyTorch and JAX.
//!
//! A model joins by an entry in [`GROUPS`], and one in `MODELS` of `peers/torch_models.py` and of
//! `peers/jax_models.py`. Every entrant reads the first weights and the batches from a file that has
//! the model's name, so the keys must be the same.

mod images;
mod others;
mod sequences;
mod single;
mod vision;

use crate::race::{Entrant, Race};
use crate::report::{self, Column};
use crate::workload::Step;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use tealight::{checkpoint, prelude::*};

/// Each group has a name, and tables of its own.
pub static GROUPS: [(&str, &[Model]); 3] = [
    ("tuned", &[images::LENET, images::CONVNET, images::RESNET, sequences::LSTM, sequences::GPT]),
    (
        "families",
        &[
            vision::MOBILE,
            vision::UNET,
            vision::VIT,
            others::LLAMA,
            others::GNN,
            others::RECSYS,
            others::PINN,
            others::CELL,
        ],
    ),
    ("single", &[single::LENET, single::RESNET, single::ENCODER]),
];

pub fn all() -> impl Iterator<Item = &'static Model> {
    GROUPS.iter().flat_map(|(_, models)| *models)
}

const BATCHES: usize = 10;
const OWN: &str = "tealight model";
/// It takes all the batches in each step: the LSTM end to end, and the others side by side.
const TENFOLD: &str = "tealight model, ten times the input";
const PYTORCH: &str = "PyTorch model";
const JAX: &str = "JAX model";

#[derive(PartialEq)]
enum Task {
    /// Cross-entropy, with a logit for each class in the last dimension.
    Classify,
    /// The mean squared error.
    Regress,
    /// No training. The peers know it by a name that ends in `-1`.
    Infer,
}

pub struct Model {
    pub name: &'static str,
    net: fn() -> tealight::Result<nn::Sequential>,
    /// Random inputs, and their targets.
    batch: fn() -> tealight::Result<(Tensor, Tensor)>,
    task: Task,
    peers: &'static [&'static str],
}

impl Model {
    /// Writes the entrants' input into `folder`.
    pub fn write(&self, folder: &Path) -> Result<PathBuf> {
        tealight::manual_seed(0);
        let mut tensors = (self.net)()?.state_dict()?;
        let (x, y): (Vec<_>, Vec<_>) =
            (0..BATCHES).map(|_| (self.batch)()).collect::<tealight::Result<_>>()?;
        tensors.insert("x".into(), Tensor::stack(&x, 0)?);
        let dtype = if self.task == Task::Classify { DType::I64 } else { DType::F32 };
        tensors.insert("y".into(), Tensor::stack(&y, 0)?.to_dtype(dtype)?);
        let path = folder.join(self.name).with_extension("safetensors");
        checkpoint::save_tensors(&tensors, &path)?;
        Ok(path)
    }

    /// On one core, and on two if there are so many `cores`. Only a tuned model meets the peers on two.
    pub fn entrants(&self, python: Option<&Path>, cores: usize) -> Vec<Entrant> {
        let is_tuned = GROUPS[0].1.iter().any(|model| model.name == self.name);
        let mut entrants = Vec::new();
        for cores in 1..=cores.min(2) {
            entrants.push(Entrant::own(OWN, cores));
            let peers = if cores == 1 || is_tuned { self.peers } else { &[] };
            entrants
                .extend(peers.iter().filter_map(|name| Some(Entrant::peer(python?, name, cores))));
        }
        entrants.extend(is_tuned.then(|| Entrant::own(TENFOLD, 1)));
        entrants
    }
}

/// The first loss, and a step.
pub fn enter(name: &str, input: &Path) -> Result<(f64, Step)> {
    let model = all().find(|model| input.file_stem() == Some(model.name.as_ref()));
    let model = model.context("the input has no model's name")?;
    let (net, mut tensors) = ((model.net)()?, checkpoint::load_tensors(input)?);
    let [x, y] = ["x", "y"].map(|key| tensors.remove(key).context("the input has no batches"));
    let (x, y) = (x?, y?);
    net.load_state_dict(&tensors)?;
    if model.task == Task::Infer {
        net.eval();
        let infer =
            move |number: usize| tealight::no_grad(|| net.forward(&x.get(number % BATCHES)?));
        let check = infer(0)?.abs()?.mean_all()?.to_scalar::<f32>()?;
        return Ok((check.into(), Box::new(move |number| Ok(infer(number).map(drop)?))));
    }
    let mut opt = optim::Adam::new(net.parameters(), crate::workload::LR)?;
    let mut train = move |x: Tensor, y: Tensor| {
        let output = net.forward(&x)?;
        let loss = match model.task {
            Task::Classify => {
                F::cross_entropy(&output.flatten_to(output.rank() - 2)?, &y.flatten_all()?)?
            }
            _ => F::mse_loss(&output, &y)?,
        };
        opt.step(&loss.backward()?)?;
        loss.to_scalar::<f32>()
    };
    let (first_loss, tenfold) = (train(x.get(0)?, y.get(0)?)?, name == TENFOLD);
    let end_to_end = input.file_stem() == Some(sequences::LSTM.name.as_ref());
    let joined = move |all: &Tensor| {
        if end_to_end { all.transpose(0, 1)?.flatten_from(1) } else { all.flatten_to(1) }
    };
    let step = move |number: usize| {
        let batch = |all: &Tensor| if tenfold { joined(all) } else { all.get(number % BATCHES) };
        Ok(train(batch(&x)?, batch(&y)?).map(drop)?)
    };
    Ok((first_loss.into(), Box::new(step)))
}

impl Column for &Model {
    fn name(&self) -> &str {
        self.name
    }
}

pub fn report(races: &[(&Model, Race)]) {
    report::by_entrant(races, "ms a step (spread)", |_, _, finish| {
        format!("{} ({:.0}%)", report::short(finish.time * 1e3), finish.spread * 100.)
    });
    report::by_entrant(races, "peak memory, MiB", |_, _, finish| {
        format!("{:.0}", finish.peak_memory)
    });

    report::heading(races, "times as fast");
    let own = |cores| move |race: &Race| race.time(OWN, cores, false);
    let fastest_peer = |cores| {
        move |race: &Race| {
            let peers = race
                .0
                .iter()
                .filter(|it| it.entrant.cores <= cores && !it.entrant.name.starts_with(OWN));
            let ran = peers.clone().any(|it| it.entrant.cores == cores);
            peers.map(|finish| finish.time).reduce(f64::min).filter(|_| ran)
        }
    };
    report::ratio(races, "against the fastest peer", own(1), fastest_peer(1));
    report::ratio(races, "on two cores, against one", own(2), own(1));
    report::ratio(
        races,
        "on two cores, against the fastest peer on one or two",
        own(2),
        fastest_peer(2),
    );
    report::ratio(races, "against ten times the input", own(1), |race| {
        race.time(TENFOLD, 1, false)
    });
}
