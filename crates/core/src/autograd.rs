//! Working with the tape: switching it off, adding a function to it, and checking gradients.

use crate::internal::{bail, ensure};
use crate::{DType, Result, Tensor};
use candle_core::backend::BackendStorage;
use candle_core::{CpuStorage, CudaStorage, CustomOp2, Layout, MetalStorage, Shape, Var};
use std::cell::Cell;
use std::sync::Arc;

thread_local! {
    static GRAD_ENABLED: Cell<bool> = const { Cell::new(true) };
}

#[inline]
pub(crate) fn is_grad_enabled() -> bool {
    GRAD_ENABLED.get()
}

/// Runs `body` with every [`Parameter`](crate::Parameter) off the tape, on the calling thread.
///
/// ```
/// # use tealight_core::{Forward, nn, no_grad, randn};
/// let layer = nn::Linear::new(2, 1)?;
/// let y = no_grad(|| layer.forward(&randn((4, 2))?))?;
/// assert!(!y.track_op());
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub fn no_grad<T>(body: impl FnOnce() -> T) -> T {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            GRAD_ENABLED.set(self.0);
        }
    }

    let _restore = Restore(GRAD_ENABLED.replace(false));
    body()
}

/// The gradient of `loss(x)`, a single number, with respect to `x`.
///
/// ```
/// # use tealight_core::{Device, Tensor, autograd};
/// let x = Tensor::new(&[1f32, 2.], &Device::Cpu)?;
/// assert_eq!(autograd::grad(|x| x.sqr()?.sum_all(), &x)?.to_vec1::<f32>()?, [2., 4.]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub fn grad(loss: impl FnOnce(&Tensor) -> Result<Tensor>, x: &Tensor) -> Result<Tensor> {
    ensure!(x.dtype().is_float(), "{:?} has no gradient; convert the input to F32", x.dtype());
    let x = Var::from_tensor(&x.detach())?;
    let loss = loss(&x)?;
    ensure!(
        loss.elem_count() == 1,
        "the loss has shape {:?}; reduce it to one number",
        loss.dims()
    );
    match loss.backward()?.get(&x) {
        Some(grad) => Ok(grad.detach()),
        None => bail!(
            "no gradient reaches the input; the loss ignores it, or an operation cuts the tape"
        ),
    }
}

/// Checks every derivative of `function` at `inputs` against central differences, in `f64`.
///
/// Modules inside `function` need [`to_dtype`](crate::Module::to_dtype) to `F64` first. It runs the
/// function twice for each input number and backward once for each output number, so keep both few.
pub fn gradcheck(function: impl Fn(&[Tensor]) -> Result<Tensor>, inputs: &[Tensor]) -> Result<()> {
    const STEP: f64 = 1e-6;
    let numbers = |tensor: &Tensor| tensor.flatten_all()?.to_vec1::<f64>();
    let variable =
        |x: &Tensor| Ok(Var::from_tensor(&x.detach().to_dtype(DType::F64)?)?.into_inner());
    let inputs = inputs.iter().map(variable).collect::<Result<Vec<_>>>()?;
    let outputs = function(&inputs)?.flatten_all()?;
    ensure!(
        !inputs.is_empty() && outputs.elem_count() > 0,
        "there is nothing to check; give an input and an output"
    );
    let tapes = (0..outputs.elem_count())
        .map(|i| outputs.get(i)?.backward())
        .collect::<Result<Vec<_>>>()?;

    for (which, input) in inputs.iter().enumerate() {
        let zeros = input.zeros_like()?;
        let jacobian = tapes
            .iter()
            .map(|tape| numbers(tape.get(input).unwrap_or(&zeros)))
            .collect::<Result<Vec<_>>>()?;
        for at in 0..input.elem_count() {
            let nudged = |by: f64| {
                let (mut inputs, mut values) = (inputs.clone(), numbers(input)?);
                values[at] += by;
                inputs[which] = Tensor::from_vec(values, input.shape(), input.device())?;
                numbers(&function(&inputs)?)
            };
            for (output, (above, below)) in
                nudged(STEP)?.into_iter().zip(nudged(-STEP)?).enumerate()
            {
                let (taped, measured) = (jacobian[output][at], (above - below) / (2. * STEP));
                ensure!(
                    (taped - measured).abs() <= 1e-6 + 1e-4 * measured.abs(),
                    "the derivative of output {output} by element {at} of input {which} is {taped} on the tape, but {measured} by finite differences"
                );
            }
        }
    }
    Ok(())
}

type ForwardRule = dyn Fn(&[Tensor]) -> Result<Tensor> + Send + Sync;
type BackwardRule = dyn Fn(&[Tensor], &Tensor) -> Result<Vec<Tensor>> + Send + Sync;

/// A differentiable function of your own, like `torch.autograd.Function`.
///
/// ```
/// # use tealight_core::{autograd::{Function, gradcheck}, randn};
/// let cube = Function::new(
///     |x| x[0].sqr()? * &x[0],
///     |x, grad| Ok(vec![((x[0].sqr()? * 3.)? * grad)?]),
/// );
/// gradcheck(|x| cube.apply(x), &[randn(5)?])?;
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Function {
    forward: Arc<ForwardRule>,
    backward: Arc<BackwardRule>,
}

impl Function {
    /// `forward` maps the inputs to the output. `backward` maps the inputs and the output's
    /// gradient to a gradient for each input. Both run off the tape.
    pub fn new(
        forward: impl Fn(&[Tensor]) -> Result<Tensor> + Send + Sync + 'static,
        backward: impl Fn(&[Tensor], &Tensor) -> Result<Vec<Tensor>> + Send + Sync + 'static,
    ) -> Self {
        Self { forward: Arc::new(forward), backward: Arc::new(backward) }
    }

    /// Calls the function on `inputs`, which share a dtype, and records it on the tape.
    pub fn apply(&self, inputs: &[Tensor]) -> Result<Tensor> {
        let detached: Vec<_> = inputs.iter().map(Tensor::detach).collect();
        let output = no_grad(|| (self.forward)(&detached))?.detach().force_contiguous()?;
        // Candle's custom operations take three tensors at most, so the inputs travel as one.
        joined(inputs)?
            .apply_op2(&output, Recorded { inputs: detached, backward: self.backward.clone() })
    }
}

fn joined(tensors: &[Tensor]) -> Result<Tensor> {
    Tensor::cat(&tensors.iter().map(Tensor::flatten_all).collect::<Result<Vec<_>>>()?, 0)
}

/// Puts an output that is already computed on the tape, as if it came from the joined inputs.
struct Recorded {
    inputs: Vec<Tensor>,
    backward: Arc<BackwardRule>,
}

macro_rules! copy_output {
    ($($method:ident: $storage:ty),*) => {$(
        fn $method(&self, _: &$storage, _: &Layout, output: &$storage, layout: &Layout) -> Result<($storage, Shape)> {
            Ok((output.try_clone(layout)?, layout.shape().clone()))
        }
    )*};
}

impl CustomOp2 for Recorded {
    fn name(&self) -> &'static str {
        "function"
    }

    copy_output!(cpu_fwd: CpuStorage, cuda_fwd: CudaStorage, metal_fwd: MetalStorage);

    fn bwd(
        &self,
        _: &Tensor,
        _: &Tensor,
        _: &Tensor,
        grad: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let grads = no_grad(|| (self.backward)(&self.inputs, grad))?;
        let shapes =
            |tensors: &[Tensor]| tensors.iter().map(|t| t.dims().to_vec()).collect::<Vec<_>>();
        let (given, wanted) = (shapes(&grads), shapes(&self.inputs));
        ensure!(
            given == wanted,
            "the backward closure gave gradients of shapes {given:?} for inputs of shapes {wanted:?}"
        );
        Ok((Some(joined(&grads)?), None))
    }
}
