//! The networks and batches that are timed.

use anyhow::Result;
use std::collections::HashMap;
use std::path::Path;
use tealight::{checkpoint, mlp::Mlp, prelude::*};

/// As in `peers/common.py`.
pub const LR: f64 = 1e-4;
const BATCHES: usize = 16;

/// One step of work, given its number.
pub type Step = Box<dyn FnMut(usize) -> Result<()>>;

pub struct Workload {
    pub name: &'static str,
    pub widths: &'static [usize],
    pub batch: usize,
}

pub static ALL: [Workload; 8] = [
    Workload { name: "xor", widths: &[2, 8, 2], batch: 4 },
    Workload { name: "tiny", widths: &[16, 64, 64, 4], batch: 32 },
    Workload { name: "table", widths: &[54, 256, 256, 7], batch: 256 },
    Workload { name: "image", widths: &[784, 128, 10], batch: 128 },
    Workload { name: "wide", widths: &[1024, 1024, 1024, 10], batch: 512 },
    Workload { name: "odd-1", widths: &[13, 100, 37, 3], batch: 50 },
    Workload { name: "odd-2", widths: &[301, 173, 91, 11], batch: 97 },
    Workload { name: "odd-3", widths: &[77, 523, 259, 5], batch: 333 },
];

impl Workload {
    /// In one step: forward, the weights' gradients, and the inputs' for all layers but the first.
    pub fn multiply_adds(&self) -> f64 {
        let weights: usize = self.widths.windows(2).map(|pair| pair[0] * pair[1]).sum();
        (self.batch * (3 * weights - self.widths[0] * self.widths[1])) as f64
    }

    /// Writes the first weights and the batches, which every entrant then reads.
    pub fn write(&self, path: &Path, batch: usize) -> Result<()> {
        tealight::manual_seed(0);
        let mut tensors: HashMap<_, _> =
            Mlp::new(self.widths, nn::Activation::Relu)?.state_dict()?.into_iter().collect();
        let classes = self.widths[self.widths.len() - 1] as f64;
        tensors.insert("x".into(), tealight::randn((BATCHES, batch, self.widths[0]))?);
        tensors.insert(
            "y".into(),
            (tealight::rand((BATCHES, batch))? * classes)?.to_dtype(DType::I64)?,
        );
        Ok(checkpoint::save_tensors(&tensors, path)?)
    }
}

/// What [`Workload::write`] wrote.
pub fn read(path: &Path) -> Result<(Mlp, Vec<(Tensor, Tensor)>)> {
    let mut tensors = checkpoint::load_tensors(path)?;
    let (x, y) = (tensors["x"].clone(), tensors["y"].to_dtype(DType::U32)?);
    tensors.retain(|name, _| name.contains('.'));
    let outputs =
        (0..tensors.len()).step_by(2).map(|index| tensors[&format!("{index}.bias")].elem_count());
    let net =
        Mlp::new(&Vec::from_iter([x.dim(2)?].into_iter().chain(outputs)), nn::Activation::Relu)?;
    net.load_state_dict(&tensors)?;
    let batch = |index| Ok((x.get(index)?.force_contiguous()?, y.get(index)?.force_contiguous()?));
    Ok((net, (0..BATCHES).map(batch).collect::<Result<_>>()?))
}
