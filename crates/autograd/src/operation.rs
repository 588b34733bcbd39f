//! The one way to add an operation, and the one place that runs and records them.

use crate::engine::{Node, mode, replay};
use crate::internal::{Locked, bail, ensure, fits_kernels};
use crate::{DType, Parts, Pass, Result, Tensor, anomaly, no_grad};
use smallvec::SmallVec;
use tealight_kernels::tensor::Strided;

/// A differentiable operation, with any number of inputs and outputs. Its fields are its saved state.
///
/// ```
/// # use tealight_autograd::*;
/// struct Cube;
///
/// impl Operation for Cube {
///     fn name(&self) -> &'static str {
///         "cube"
///     }
///
///     fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
///         Ok(x[0].powf(3.)?.into())
///     }
///
///     fn backward(&self, pass: &Pass) -> Result<Parts> {
///         pass.each(|_| pass.input(0)?.sqr()? * 3. * pass.grad())
///     }
/// }
///
/// gradcheck(|x| Cube.call(&[&x[0]]), &[randn(5)?])?;
/// # Ok::<(), Error>(())
/// ```
pub trait Operation: Send + Sync + 'static {
    /// What errors and pictures call it.
    fn name(&self) -> &'static str;

    /// The outputs, for any dtype and device. This is the definition.
    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs>;

    /// Each input's gradient, given the outputs'. Written with tensor operations, it can be
    /// differentiated again. The default runs [`forward`](Self::forward) again, and differentiates that.
    fn backward(&self, pass: &Pass) -> Result<Parts> {
        replay(pass, &|inputs| self.forward(inputs))
    }

    /// What [`backward`](Self::backward) reads, and so what the tape must not free.
    fn keeps(&self) -> Keeps {
        Keeps::Inputs
    }

    /// Whether there are kernels.
    #[doc(hidden)]
    fn form(&self) -> Form {
        Form::Plain
    }

    /// `forward` for `f32` on the CPU. No input is empty.
    #[doc(hidden)]
    fn kernel(&mut self, _inputs: &[Strided]) -> Result<Outputs> {
        bail!("{} has no kernel", self.name())
    }

    /// `backward` after [`kernel`](Self::kernel), if no higher derivative is wanted.
    #[doc(hidden)]
    fn kernel_backward(&self, pass: &Pass) -> Result<Parts> {
        self.backward(pass)
    }

    /// Computes the only output, and records the operation if an input is tracked.
    #[track_caller]
    fn call(self, inputs: &[&Tensor]) -> Result<Tensor>
    where
        Self: Sized,
    {
        let (name, Outputs(mut outputs)) = (self.name(), run(Box::new(self), inputs)?);
        ensure!(outputs.len() == 1, "{name} has {} outputs; use call_all", outputs.len());
        Ok(outputs.remove(0))
    }

    /// [`call`](Self::call) for any number of outputs.
    #[track_caller]
    fn call_all(self, inputs: &[&Tensor]) -> Result<Vec<Tensor>>
    where
        Self: Sized,
    {
        Ok(run(Box::new(self), inputs)?.0.into_vec())
    }
}

/// The values that an operation's backward rule reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeps {
    /// Only the gradient.
    Nothing,
    /// [`Pass::input`].
    Inputs,
    /// [`Pass::output`].
    Outputs,
    /// Inputs and outputs.
    Both,
}

/// How an operation runs. Those with a kernel compute `f16` and `bf16` in `f32`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// It has no kernel.
    Plain,
    /// It has a backward rule of its own, and a kernel that stands in for `forward`.
    Primitive,
    /// `forward` is composed of other operations, and goes on the tape wherever the kernels, forward
    /// and backward, do not apply. It keeps its inputs, since a higher derivative replays it.
    Fused,
}

/// What an operation gives: make it from a tensor, or collect it from several.
#[derive(Debug)]
pub struct Outputs(pub(crate) SmallVec<[Tensor; 1]>);

impl From<Tensor> for Outputs {
    #[inline]
    fn from(output: Tensor) -> Self {
        Self([output].into())
    }
}

impl From<crate::candle::Tensor> for Outputs {
    #[inline]
    fn from(output: crate::candle::Tensor) -> Self {
        Tensor::from(output).into()
    }
}

impl FromIterator<Tensor> for Outputs {
    fn from_iter<I: IntoIterator<Item = Tensor>>(outputs: I) -> Self {
        Self(outputs.into_iter().collect())
    }
}

#[track_caller]
fn run(mut operation: Box<dyn Operation>, inputs: &[&Tensor]) -> Result<Outputs> {
    let (form, line) = (operation.form(), mode::caller());
    if form != Form::Plain && inputs.first().is_some_and(|x| x.is_half()) {
        return mode::called_from(line, || run_in_f32(operation, inputs));
    }
    let fits = |x: &&Tensor| fits_kernels(x) && x.elem_count() > 0;
    let on_kernels = form != Form::Plain && inputs.iter().all(fits);
    let mut outputs = match form {
        _ if on_kernels => operation.kernel(&Locked::new(inputs.iter().map(|x| &x.data)).all()?)?,
        Form::Fused => return mode::called_from(line, || operation.forward(inputs)),
        _ => anomaly::unwatched(|| no_grad(|| operation.forward(inputs)))?,
    };
    anomaly::check_forward(operation.name(), line, inputs, &outputs.0)?;
    outputs.0.iter_mut().for_each(|output| output.source = None);
    if mode::is_recording() && inputs.iter().any(|x| x.requires_grad()) {
        Node::record(operation, on_kernels, line, inputs, &mut outputs.0);
    }
    Ok(outputs)
}

/// Half precision is for storage: sums in it stop growing after a few hundred terms.
fn run_in_f32(operation: Box<dyn Operation>, inputs: &[&Tensor]) -> Result<Outputs> {
    let wide = inputs.iter().map(|x| x.to_dtype(DType::F32)).collect::<Result<Vec<_>>>()?;
    let outputs = run(operation, &Vec::from_iter(&wide))?.0;
    let narrow =
        |y: &Tensor| y.to_dtype(if y.dtype().is_float() { inputs[0].dtype() } else { y.dtype() });
    outputs.iter().map(narrow).collect()
}
