//! The one way to add an operation, and the one function that runs and records them.

use crate::engine::{Node, Rule, mode, mode::Line, replay};
use crate::internal::ensure;
use crate::kernels::{self, Route};
use crate::{Parts, Pass, Result, Tensor, anomaly, devices, no_grad, random, trace};
use smallvec::SmallVec;
use std::any::Any;

/// A differentiable operation, with any number of inputs and outputs. Its fields are its settings.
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
pub trait Operation: Any + Send + Sync {
    /// What errors and pictures call it.
    fn name(&self) -> &'static str;

    /// The outputs, for any dtype and device. This is the definition.
    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs>;

    /// Each input's gradient, given the outputs'. Written with tensor operations, it can be
    /// differentiated again. The default runs [`forward`](Self::forward) again, with the same random
    /// numbers, and differentiates that.
    fn backward(&self, pass: &Pass) -> Result<Parts> {
        replay(pass, &|inputs| self.forward(inputs))
    }

    /// What [`backward`](Self::backward) reads, and so what the tape must hold until then.
    fn keeps(&self) -> Keeps {
        Keeps::Inputs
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

/// All computing passes through here.
#[track_caller]
pub(crate) fn run(operation: Box<dyn Operation>, inputs: &[&Tensor]) -> Result<Outputs> {
    let line = mode::caller();
    match trace::is_on() {
        true => trace::around(compute, operation, inputs, line),
        false => compute(operation, inputs, line),
    }
}

fn compute(operation: Box<dyn Operation>, inputs: &[&Tensor], line: Line) -> Result<Outputs> {
    let is_tracked = mode::is_recording() && inputs.iter().any(|x| x.requires_grad());
    let (mut outputs, shortcut, generator) = match kernels::route(&*operation, inputs)? {
        Route::Forward => {
            let _held = Tensor::all_held(inputs)?;
            let forward =
                || anomaly::unwatched(|| no_grad(|| devices::forward(&*operation, inputs)));
            let (outputs, generator) = random::noting_draws(forward);
            (outputs?, None, generator)
        }
        Route::Kernel(kernel) => {
            let (outputs, shortcut) = kernels::launch(kernel, inputs, is_tracked)?;
            (outputs, shortcut, None)
        }
        Route::Composed => {
            return mode::called_from(line, || devices::forward(&*operation, inputs));
        }
        Route::Widened => return mode::called_from(line, || kernels::widened(operation, inputs)),
    };
    anomaly::check_forward(operation.name(), line, inputs, &outputs.0)?;
    outputs.0.iter_mut().for_each(|output| output.source = None);
    if is_tracked && outputs.0.iter().any(|y| y.dtype().is_float()) {
        let rule = Rule::new(operation, shortcut, generator, inputs, &outputs.0);
        Node::record(rule, line, inputs, &mut outputs.0);
    }
    Ok(outputs)
}

/// The values that an operation's backward rule reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeps {
    /// Only the gradient.
    Nothing,
    /// The inputs that are integers, as masks and indices are.
    Integers,
    /// [`Pass::input`].
    Inputs,
    /// [`Pass::output`].
    Outputs,
    /// Inputs and outputs.
    Both,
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
