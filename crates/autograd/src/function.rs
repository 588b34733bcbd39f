use crate::internal::ensure;
use crate::{Operation, Outputs, Parts, Pass, Result, Tensor};
use std::sync::Arc;

type ForwardRule = dyn Fn(&[Tensor]) -> Result<Tensor> + Send + Sync;
type BackwardRule = dyn Fn(&[Tensor], &Tensor) -> Result<Vec<Tensor>> + Send + Sync;

/// An [`Operation`] given as two closures, like `torch.autograd.Function`.
///
/// ```
/// # use tealight_autograd::{Function, gradcheck, randn};
/// let cube = Function::new(
///     |x| x[0].sqr()? * &x[0],
///     |x, grad| Ok(vec![((x[0].sqr()? * 3.)? * grad)?]),
/// );
/// gradcheck(|x| cube.apply(x), &[randn(5)?])?;
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
#[derive(Clone)]
pub struct Function {
    forward: Arc<ForwardRule>,
    backward: Arc<BackwardRule>,
}

impl Function {
    /// `forward` maps the inputs to the output, off the tape. `backward` maps the inputs and the
    /// output's gradient to a gradient for each input; a higher derivative differentiates it.
    pub fn new(
        forward: impl Fn(&[Tensor]) -> Result<Tensor> + Send + Sync + 'static,
        backward: impl Fn(&[Tensor], &Tensor) -> Result<Vec<Tensor>> + Send + Sync + 'static,
    ) -> Self {
        Self { forward: Arc::new(forward), backward: Arc::new(backward) }
    }

    /// Calls the function on `inputs`, and records it on the tape.
    #[track_caller]
    pub fn apply(&self, inputs: &[Tensor]) -> Result<Tensor> {
        self.clone().call(&Vec::from_iter(inputs))
    }
}

impl Operation for Function {
    fn name(&self) -> &'static str {
        "function"
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        Ok((self.forward)(&Vec::from_iter(inputs.iter().map(|x| x.detach())))?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let inputs = pass.inputs()?;
        let grads = (self.backward)(&inputs, pass.grad())?;
        let shapes = |all: &[Tensor]| Vec::from_iter(all.iter().map(|it| it.shape().clone()));
        let (given, wanted) = (shapes(&grads), shapes(&inputs));
        ensure!(
            given == wanted,
            "the backward closure gave gradients of shapes {given:?} for inputs of shapes {wanted:?}"
        );
        pass.each(|input| Ok(grads[input].unchanged()))
    }
}
