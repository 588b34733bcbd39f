//! A recurrent layer over a whole sequence, in one direction, as one operation.

use super::dense::dense;
use crate::{Operation, Outputs, Result, Tensor};
use tealight_kernels::recurrent::Cell;

/// Its inputs are `x`, `weight_ih`, `weight_hh`, the state's parts, and both biases or neither.
#[derive(Clone)]
pub struct Recurrence {
    pub cell: Cell,
    pub reverse: bool,
    /// Each sample's steps, or nothing if all have all.
    pub lengths: Vec<usize>,
}

/// Where the state starts among the inputs.
pub const STATE: usize = 3;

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
        Self { cell, reverse, lengths: lengths.to_vec() }.call_all(&inputs)
    }

    /// Where the biases start among the inputs.
    pub fn biases(&self) -> usize {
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
}
