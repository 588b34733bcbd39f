//! One parameter in an optimizer: its state, and the two ways in which it takes a step.

use super::{Rule, Step};
use crate::candle::TensorId;
use crate::internal::{Floats, check, contiguous_f32, ensure, error};
use crate::{DType, Device, Parameter, Result, Tensor, no_grad};
use tealight_kernels::{Buffer, Update};

/// A parameter's gradient, from the tape or from the compiled step.
#[derive(Clone, Copy)]
pub enum Gradient<'a> {
    /// From the tape.
    Tensor(&'a Tensor),
    /// From the compiled step, and as long as the parameter.
    Slice(&'a [f32]),
}

pub(super) struct Slot {
    pub parameter: Parameter,
    pub steps: u64,
    state: State,
}

/// The rule's tensors, one after the other, in the form that the next step needs.
enum State {
    Plain(Tensor),
    /// Outside Candle, whose locks would cost a small layer more than its update does.
    InPlace {
        numbers: Buffer,
        /// The weight's identity, which it loses if it moves to another dtype or device.
        weight: Option<TensorId>,
    },
}

fn stacked_dims(parameter: &Parameter, rule: &dyn Rule) -> Vec<usize> {
    [&[rule.state().len()], parameter.dims()].concat()
}

/// What the state is kept in, and the step computed in. In half precision, Adam's `eps` would be zero.
pub(super) fn working_dtype(parameter: &Parameter) -> DType {
    if parameter.dtype() == DType::F64 { DType::F64 } else { DType::F32 }
}

impl Slot {
    pub fn new(parameter: Parameter, rule: &dyn Rule) -> Result<Self> {
        let dims = stacked_dims(&parameter, rule);
        let state =
            State::Plain(Tensor::zeros(dims, working_dtype(&parameter), parameter.device())?);
        Ok(Self { parameter, steps: 0, state })
    }

    /// The rule's tensors, stacked. A setting can add some at the end, which start as zeros, or drop them.
    pub fn state(&self, rule: &dyn Rule) -> Result<Tensor> {
        let dims = stacked_dims(&self.parameter, rule);
        match &self.state {
            State::Plain(stacked) => match (stacked.dim(0)?, dims[0]) {
                (kept, wanted) if kept < wanted => stacked.pad_with_zeros(0, 0, wanted - kept),
                (_, wanted) => stacked.narrow(0, 0, wanted),
            },
            State::InPlace { numbers, .. } => {
                let mut numbers = numbers.to_vec();
                numbers.resize(dims.iter().product(), 0.);
                Tensor::from_vec(numbers, dims, &Device::Cpu)
            }
        }
    }

    pub fn set_state(&mut self, stacked: Tensor) {
        self.state = State::Plain(stacked);
    }

    #[inline]
    pub fn next_step(&self, lr: f64) -> Step {
        Step { lr, count: self.steps + 1 }
    }

    /// `grad` has the weight's shape, dtype and device.
    pub fn check(&self, grad: &Tensor) -> Result<()> {
        let (name, weight) = (self.parameter.name(), self.parameter.variable().untracked());
        let (own, given) = (weight.dims(), grad.dims());
        ensure!(own == given, "{name} has shape {own:?}, but its gradient has shape {given:?}");
        check::alike((name, weight), ("its gradient", grad))
    }

    /// Whether [`run`](Self::run) can take the next step.
    #[inline]
    pub fn is_in_place(&self) -> bool {
        matches!(self.state, State::InPlace { weight, .. } if weight == Some(self.parameter.variable().tracked().id()))
    }

    /// Makes [`is_in_place`](Self::is_in_place) hold. The weight is `f32` on the CPU.
    pub fn put_in_place(&mut self, rule: &dyn Rule) -> Result<()> {
        let state = contiguous_f32(&self.state(rule)?)?;
        let mut numbers = Buffer::zeros(state.elem_count());
        numbers.copy_from_slice(&Floats::of(&state)?);
        let weight = Some(self.parameter.variable().tracked().id());
        self.state = State::InPlace { numbers, weight };
        Ok(())
    }

    /// Ends [`is_in_place`](Self::is_in_place), so that the next step looks at the rule afresh.
    pub fn take_out_of_place(&mut self) {
        if let State::InPlace { weight, .. } = &mut self.state {
            *weight = None;
        }
    }

    /// Takes a step in place.
    #[inline]
    pub fn run(&mut self, kernel: &Update, gradient: Gradient) -> Result<()> {
        let State::InPlace { numbers, .. } = &mut self.state else {
            return Err(error!("{} is not ready for a kernel", self.parameter.name()));
        };
        let weight = self.parameter.variable();
        match gradient {
            Gradient::Slice(grads) => weight.write(|weights| kernel.apply(weights, grads, numbers)),
            Gradient::Tensor(grad) => {
                weight.write_with(grad, |weights, grads| kernel.apply(weights, grads, numbers))
            }
        }
    }

    /// The weight and the state after a step on plain operations, which changes nothing yet.
    pub fn computed(&self, rule: &dyn Rule, lr: f64, gradient: Gradient) -> Result<[Tensor; 2]> {
        let [new, state] = updated(rule, self.next_step(lr), self.operands(rule, gradient)?)?;
        Ok([new.to_dtype(self.parameter.dtype())?, state])
    }

    /// The weight, its gradient and its stacked state, in the working dtype.
    pub fn operands(&self, rule: &dyn Rule, gradient: Gradient) -> Result<[Tensor; 3]> {
        let weight = self.parameter.detach().to_dtype(working_dtype(&self.parameter))?;
        let grad = match gradient {
            Gradient::Tensor(grad) => grad.to_dtype(weight.dtype())?,
            Gradient::Slice(grads) => Tensor::from_slice(grads, weight.shape(), weight.device())?,
        };
        let stacked = self.state(rule)?.to_dtype(weight.dtype())?.to_device(weight.device())?;
        Ok([weight, grad, stacked])
    }
}

/// The weight and the stacked state that `rule` makes of [`Slot::operands`].
pub(super) fn updated(
    rule: &dyn Rule,
    step: Step,
    [weight, grad, stacked]: [Tensor; 3],
) -> Result<[Tensor; 2]> {
    let mut state = (0..rule.state().len()).map(|i| stacked.get(i)).collect::<Result<Vec<_>>>()?;
    let new = no_grad(|| rule.update(step, &weight, &grad, &mut state))?;
    if let Some(odd) = state
        .iter()
        .chain([&new])
        .find(|t| t.dims() != weight.dims() || t.dtype() != weight.dtype())
    {
        return Err(error!(
            "the rule {} turned {weight:?} into {odd:?}; it must keep the shape and dtype",
            rule.name()
        ));
    }
    Ok([new, if state.is_empty() { stacked } else { Tensor::stack(&state, 0)?.detach() }])
}
