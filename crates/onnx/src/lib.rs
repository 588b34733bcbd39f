//! Writes a model as an ONNX file, which phones, browsers and most languages can run.
//!
//! ```
//! # use tealight_core::{nn, randn};
//! # use tealight_onnx as onnx;
//! # let folder = tempfile::tempdir()?;
//! let net = nn::Sequential::new().add(nn::Linear::new(4, 8)?).add(nn::Activation::Relu);
//! onnx::export(&net, &randn((1, 4))?)?.save(folder.path().join("net.onnx"))?;
//! # Ok::<(), tealight_core::Error>(())
//! ```
//!
//! The model's ordinary `forward` is traced at several sizes, and each trace is written as ONNX's
//! operators. They must all be one graph, apart from numbers that follow the sizes. Those become formulas.

mod file;
mod formula;
mod graph;
mod lower;
mod merge;
mod probe;
mod proto;
mod tracer;

use probe::Input;
use std::path::Path;
use tealight_core::internal::write_atomically;
use tealight_core::module::{evaluating, named_tensors};
use tealight_core::{Forward, Module, Result, Tensor};

/// Exports what `net` computes in evaluation mode, for inputs like `example`. The graph's names are
/// `input` and `output`, and its first dimension is free. The model is not changed.
///
/// What cannot be exported rightly is an error that names the operation and the line that called it.
pub fn export<M: Module + Forward + ?Sized>(net: &M, example: &Tensor) -> Result<Model> {
    Export::of(net)
        .input("input", example, &[(0, "batch")])
        .run(["output"], |x| Ok([net.forward(&x[0])?]))
}

/// An export with any inputs and outputs, and a choice of the sizes that stay free.
///
/// ```
/// # use tealight_core::{DType, Device, Forward, Tensor, nn};
/// # use tealight_onnx::Export;
/// let words = nn::Embedding::new(100, 8)?;
/// let ids = Tensor::zeros((2, 10), DType::I64, &Device::Cpu)?;
/// let free = [(0, "batch"), (1, "length")];
/// let model = Export::of(&words).input("ids", &ids, &free).input("mask", &ids.eq(0)?, &free);
/// let model = model.run(["sum"], |x| Ok([(words.forward(&x[0])? * x[1].unsqueeze(2))?.sum(1)?]))?;
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[must_use]
pub struct Export<'a, M: ?Sized> {
    module: &'a M,
    inputs: Vec<Input>,
}

impl<'a, M: Module + ?Sized> Export<'a, M> {
    /// `module` is put in evaluation mode for the export, and gives the weights their names.
    pub fn of(module: &'a M) -> Self {
        Self { module, inputs: Vec::new() }
    }

    /// Adds an input like `example`. `free` lists the dimensions that may have any size, each with a
    /// name. Dimensions of one name have one size.
    pub fn input(mut self, name: &str, example: &Tensor, free: &[(usize, &str)]) -> Self {
        let free = free.iter().map(|&(dim, name)| (dim, name.into())).collect();
        self.inputs.push(Input { name: name.into(), example: example.detach(), free });
        self
    }

    /// Exports what `forward` makes of the inputs, which it gets in the order that they were added. It
    /// is called several times.
    pub fn run<const N: usize>(
        self,
        outputs: [&str; N],
        forward: impl Fn(&[Tensor]) -> Result<[Tensor; N]>,
    ) -> Result<Model> {
        let weights = named_tensors(self.module);
        probe::check_names(&self.inputs, &outputs, &weights)?;
        let forward = |inputs: &[Tensor]| forward(inputs).map(Vec::from);
        let traces = evaluating(self.module, || probe::traces(&self.inputs, &weights, &forward))?;
        Ok(Model { bytes: file::encode(&merge::merge(&traces)?, &self.inputs, &outputs)? })
    }
}

/// An ONNX file in memory, with its weights.
#[must_use]
pub struct Model {
    bytes: Vec<u8>,
}

impl Model {
    /// Writes the file. The path holds the old file or the new one, whole, whatever happens meanwhile.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.bytes)
    }

    /// What [`save`](Self::save) writes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Model({} bytes)", self.bytes.len())
    }
}
