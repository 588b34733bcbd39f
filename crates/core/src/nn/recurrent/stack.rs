//! What the three recurrent layers share: their parameters, their checks, and how layers are stacked.

use crate::internal::{Recurrence, as_one_call, check, ensure};
use crate::nn::{Dropout, init};
use crate::{Forward, Module, Parameter, Result, Tensor, Visitor};
use tealight_kernels::recurrent::Cell;

const NAMES: [&str; 4] = ["weight_ih", "weight_hh", "bias_ih", "bias_hh"];

#[derive(Debug)]
pub(super) struct Stack {
    pub name: &'static str,
    pub cell: Cell,
    pub inputs: usize,
    pub hidden: usize,
    pub layers: usize,
    pub directions: usize,
    pub has_bias: bool,
    pub batch_first: bool,
    pub dropout: Dropout,
    /// For each layer and direction, those of [`NAMES`] that it has.
    pub parameters: Vec<Vec<Parameter>>,
}

impl Stack {
    pub fn new(name: &'static str, cell: Cell, inputs: usize, hidden: usize) -> Result<Self> {
        let (dropout, parameters) = (Dropout::new(0.)?, Vec::new());
        Self {
            name,
            cell,
            inputs,
            hidden,
            layers: 1,
            directions: 1,
            has_bias: true,
            batch_first: false,
            dropout,
            parameters,
        }
        .drawn()
    }

    /// With new parameters for its present sizes.
    pub fn drawn(mut self) -> Result<Self> {
        /// Far more than can be trained.
        const MOST_LAYERS: usize = 1024;
        let Self { name, inputs, hidden, layers, directions, .. } = self;
        ensure!(
            (1..=MOST_LAYERS).contains(&layers),
            "{name} cannot have {layers} layers; give it from 1 to {MOST_LAYERS}"
        );
        check::layer_size(name, &[hidden, inputs])?;
        check::size(&[layers * directions, self.cell.gates() * hidden, inputs.max(hidden)])?;
        let (width, bound) = (self.cell.gates() * hidden, (hidden as f64).sqrt().recip());
        self.parameters.clear();
        for index in 0..layers * directions {
            let below = if index < directions { inputs } else { directions * hidden };
            let shapes: [&[usize]; 4] = [&[width, below], &[width, hidden], &[width], &[width]];
            let shapes = shapes.into_iter().take(if self.has_bias { 4 } else { 2 });
            self.parameters.push(
                shapes
                    .map(|dims| Parameter::new(init::between(dims, -bound, bound)?))
                    .collect::<Result<_>>()?,
            );
        }
        Ok(self)
    }

    /// The outputs and the last state. `state` has each of its parts, or none for zeros.
    #[track_caller]
    pub fn run(
        &self,
        x: &Tensor,
        lengths: Option<&[usize]>,
        state: Vec<Tensor>,
    ) -> Result<(Tensor, Vec<Tensor>)> {
        let Self { name, inputs, .. } = self;
        let order = if self.batch_first { "batch, time" } else { "time, batch" };
        ensure!(
            matches!(x.rank(), 2 | 3)
                && x.dims()[usize::from(x.rank() == 3 && self.batch_first)] > 0,
            "{name} takes [{order}, {inputs}], or [time, {inputs}] for one sequence, with at least one step, but the input has shape {:?}",
            x.dims()
        );
        check::input(name, x, self.inputs, &self.parameters[0][0])?;
        as_one_call(|| match (x.rank(), self.batch_first) {
            (2, _) => {
                self.check_state(&state, &[], x)?;
                let (y, last) = self.layer_by_layer(
                    &x.unsqueeze(1)?,
                    lengths,
                    &each(&state, |part| part.unsqueeze(1))?,
                )?;
                Ok((y.squeeze(1)?, each(&last, |part| part.squeeze(1))?))
            }
            (_, batch_first) => {
                let batch = usize::from(!batch_first);
                self.check_state(&state, &x.dims()[batch..=batch], x)?;
                let (y, last) = self.layer_by_layer(&x.transpose(1, batch)?, lengths, &state)?;
                Ok((y.transpose(1, batch)?, last))
            }
        })
    }

    /// One step, for `x` of `[batch, inputs]`.
    #[track_caller]
    pub fn step(&self, x: &Tensor, state: Vec<Tensor>) -> Result<(Tensor, Vec<Tensor>)> {
        let Self { name, inputs, .. } = self;
        ensure!(self.directions == 1, "a bidirectional {name} needs the whole sequence; use run");
        ensure!(
            x.rank() == 2,
            "a step of {name} takes [batch, {inputs}], but the input has shape {:?}; use run for a sequence",
            x.dims()
        );
        check::input(name, x, self.inputs, &self.parameters[0][0])?;
        self.check_state(&state, &x.dims()[..1], x)?;
        let (y, last) = as_one_call(|| self.layer_by_layer(&x.unsqueeze(0)?, None, &state))?;
        Ok((y.squeeze(0)?, last))
    }

    fn check_state(&self, state: &[Tensor], batch: &[usize], x: &Tensor) -> Result<()> {
        let wanted = [&[self.parameters.len()], batch, &[self.hidden]].concat();
        for part in state {
            ensure!(
                part.dims() == wanted,
                "{} got a state of shape {:?} for an input of {:?}; it must be {wanted:?}, which is [layers × directions, {}hidden], or None for zeros",
                self.name,
                part.dims(),
                x.dims(),
                if batch.is_empty() { "" } else { "batch, " }
            );
            check::alike(("the input", x), ("the state", part))?;
        }
        Ok(())
    }

    /// `x` is `[time, batch, inputs]`.
    fn layer_by_layer(
        &self,
        x: &Tensor,
        lengths: Option<&[usize]>,
        state: &[Tensor],
    ) -> Result<(Tensor, Vec<Tensor>)> {
        let (steps, batch, _) = x.dims3()?;
        lengths.map_or(Ok(()), |lengths| check::lengths(self.name, lengths, steps, batch))?;
        check::countable(&[steps, batch, self.directions * self.hidden])?;
        let (mut x, mut last) =
            (x.clone(), vec![Vec::new(); if self.cell == Cell::Lstm { 2 } else { 1 }]);
        for layer in 0..self.layers {
            let (input, mut outputs) =
                (if layer == 0 { x } else { self.dropout.forward(&x)? }, Vec::new());
            for direction in 0..self.directions {
                let index = layer * self.directions + direction;
                let first = match state {
                    [] => vec![
                        Tensor::zeros((batch, self.hidden), input.dtype(), input.device())?;
                        last.len()
                    ],
                    _ => each(state, |part| part.narrow(0, index, 1)?.squeeze(0))?,
                };
                let parameters =
                    Vec::from_iter(self.parameters[index].iter().map(|parameter| &**parameter));
                let mut results = Recurrence::run(
                    self.cell,
                    direction == 1,
                    lengths.unwrap_or_default(),
                    &input,
                    &parameters,
                    &first,
                )?;
                outputs.push(results.remove(0));
                last.iter_mut().zip(results).for_each(|(all, part)| all.push(part));
            }
            x = if outputs.len() == 1 { outputs.remove(0) } else { Tensor::cat(&outputs, 2)? };
        }
        let stacked = |parts: &Vec<Tensor>| {
            if parts.len() == 1 { parts[0].unsqueeze(0) } else { Tensor::stack(parts, 0) }
        };
        Ok((x, last.iter().map(stacked).collect::<Result<_>>()?))
    }
}

fn each(parts: &[Tensor], change: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Vec<Tensor>> {
    parts.iter().map(change).collect()
}

impl Module for Stack {
    fn visit(&self, visitor: &mut Visitor) {
        visitor.child("input_size", &self.inputs);
        visitor.child("hidden_size", &self.hidden);
        visitor.child("num_layers", &self.layers);
        let flags = [
            ("batch_first", self.batch_first),
            ("bidirectional", self.directions == 2),
            ("relu", self.cell == Cell::Relu),
        ];
        flags
            .iter()
            .filter(|(_, is_set)| *is_set)
            .for_each(|(name, is_set)| visitor.child(name, is_set));
        for (index, parameters) in self.parameters.iter().enumerate() {
            let (layer, suffix) =
                (index / self.directions, ["", "_reverse"][index % self.directions]);
            for (name, parameter) in NAMES.iter().zip(parameters) {
                visitor.child(format_args!("{name}_l{layer}{suffix}"), parameter);
            }
        }
        visitor.child("dropout", &self.dropout);
    }
}
