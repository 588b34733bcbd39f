//! A recurrent layer over a whole sequence, in one direction, as one operation.

use super::dense;
use crate::internal::{from_floats, from_packed, is_recording};
use crate::{Form, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::recurrent::{Cell, Layer, State, Trace};
use tealight_kernels::tensor::Strided;

/// Its inputs are `x`, `weight_ih`, `weight_hh`, the state's parts, and both biases or neither.
pub struct Recurrence {
    cell: Cell,
    reverse: bool,
    /// Each sample's steps, or nothing if all have all.
    lengths: Vec<usize>,
    /// None if nothing is tracked, so that prediction keeps no gates.
    trace: Option<Trace>,
}

/// Where the state starts among the inputs.
const STATE: usize = 3;

impl Recurrence {
    /// The outputs for `x` of `[time, batch, inputs]`, and then the last state. The caller has checked
    /// the sizes. `parameters` are in PyTorch's order, and each part of `state` is `[batch, hidden]`.
    #[track_caller]
    pub fn run(
        cell: Cell,
        reverse: bool,
        lengths: &[usize],
        x: &Tensor,
        parameters: &[&Tensor],
        state: &[Tensor],
    ) -> Result<Vec<Tensor>> {
        let (weights, biases) = parameters.split_at(2);
        let inputs = [&[x], weights, &Vec::from_iter(state), biases].concat();
        let trace =
            (is_recording() && inputs.iter().any(|x| x.requires_grad())).then(Trace::default);
        Self { cell, reverse, lengths: lengths.to_vec(), trace }.call_all(&inputs)
    }

    /// Where the biases start among the inputs.
    fn biases(&self) -> usize {
        STATE + if self.cell == Cell::Lstm { 2 } else { 1 }
    }

    /// The next state, given `a = x W_ihᵀ + b_ih` and `b = h W_hhᵀ + b_hh`.
    fn step(&self, a: &Tensor, b: &Tensor, state: &[Tensor]) -> Result<Vec<Tensor>> {
        Ok(match self.cell {
            Cell::Tanh => vec![(a + b)?.tanh()?],
            Cell::Relu => vec![(a + b)?.relu()?],
            Cell::Gru => {
                let (a, b) = (a.chunk(3, 1)?, b.chunk(3, 1)?);
                let (reset, update) = ((&a[0] + &b[0])?.sigmoid()?, (&a[1] + &b[1])?.sigmoid()?);
                let new = (&a[2] + reset * &b[2])?.tanh()?;
                vec![(&new + update * (&state[0] - &new))?]
            }
            Cell::Lstm => {
                let gates = (a + b)?.chunk(4, 1)?;
                let (input, forget, output) =
                    (gates[0].sigmoid()?, gates[1].sigmoid()?, gates[3].sigmoid()?);
                let memory = ((forget * &state[1])? + input * gates[2].tanh())?;
                vec![(output * memory.tanh())?, memory]
            }
        })
    }

    fn layer<'a>(&'a self, weight_ih: &'a [f32], weight_hh: &'a [f32], hidden: usize) -> Layer<'a> {
        Layer {
            cell: self.cell,
            hidden,
            weight_ih,
            weight_hh,
            reverse: self.reverse,
            lengths: &self.lengths,
        }
    }
}

impl Operation for Recurrence {
    fn name(&self) -> &'static str {
        match self.cell {
            Cell::Tanh | Cell::Relu => "rnn",
            Cell::Gru => "gru",
            Cell::Lstm => "lstm",
        }
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let (x, bias) = (inputs[0], |side: usize| inputs.get(self.biases() + side).copied());
        let mut state = Vec::from_iter(inputs[STATE..self.biases()].iter().copied().cloned());
        let (steps, mut outputs) = (x.dim(0)?, Vec::new());
        for time in (0..steps).map(|step| if self.reverse { steps - 1 - step } else { step }) {
            let has_ended = self.lengths.iter().map(|&length| u8::from(time >= length));
            let ended = match self.lengths.iter().any(|&length| time >= length) {
                true => Some(Tensor::from_iter(has_ended, x.device())?.unsqueeze(1)?),
                false => None,
            };
            let blanked =
                |x: &Tensor| ended.as_ref().map_or(Ok(x.clone()), |ended| x.masked_fill(ended, 0.));
            let a = dense(&blanked(&x.get(time)?)?, inputs[1], bias(0), None)?;
            let next = self.step(&a, &dense(&state[0], inputs[2], bias(1), None)?, &state)?;
            outputs.push(blanked(&next[0])?);
            for (old, new) in state.iter_mut().zip(next) {
                *old = match &ended {
                    Some(ended) => ended.broadcast_as(new.shape())?.where_cond(old, &new)?,
                    None => new,
                };
            }
        }
        if self.reverse {
            outputs.reverse();
        }
        Ok([Tensor::stack(&outputs, 0)?].into_iter().chain(state).collect())
    }

    fn form(&self) -> Form {
        Form::Fused
    }

    fn kernel(&mut self, inputs: &[Strided]) -> Result<Outputs> {
        let (x, dims, mut trace) = (inputs[0], inputs[STATE].dims, self.trace.take());
        let numbers = |index: usize| inputs.get(index).map(|x| x.contiguous()).unwrap_or_default();
        let c = if self.cell == Cell::Lstm { numbers(STATE + 1).into() } else { Vec::new() };
        let mut state = State { h: numbers(STATE).into(), c };
        let biases = [&*numbers(self.biases()), &numbers(self.biases() + 1)];
        let y = self.layer(&numbers(1), &numbers(2), dims[1]).forward(
            x,
            biases,
            &mut state,
            trace.as_mut(),
        );
        self.trace = trace;
        let last = [state.h, state.c]
            .into_iter()
            .filter(|part| !part.is_empty())
            .map(|part| from_floats(part, dims));
        [from_packed(y, &[x.dims[0], dims[0], dims[1]])].into_iter().chain(last).collect()
    }

    fn kernel_backward(&self, pass: &Pass) -> Result<Parts> {
        let Some(trace) = &self.trace else { return self.backward(pass) };
        let slices = pass.lock();
        let (x, dy, weight_ih, weight_hh) =
            (slices.input(0)?, slices.grad(0)?, slices.input(1)?, slices.input(2)?);
        let c =
            if self.cell == Cell::Lstm { slices.grad(2)?.contiguous().into() } else { Vec::new() };
        let mut state = State { h: slices.grad(1)?.contiguous().into(), c };
        let found = (self.layer(&weight_ih.contiguous(), &weight_hh.contiguous(), dy.dims[2]))
            .backward(x, trace, dy, &mut state, pass.wants(0));
        let (mut dx, first) =
            (found.x, [state.h, state.c].into_iter().filter(|part| !part.is_empty()));
        let mut others = Vec::from_iter(found.weights.into_iter().chain(first).chain(found.biases));
        pass.each(|input| match dx.take() {
            Some(dx) => from_packed(dx, x.dims),
            None => from_floats(std::mem::take(&mut others[input - 1]), pass.dims(input)),
        })
    }
}
