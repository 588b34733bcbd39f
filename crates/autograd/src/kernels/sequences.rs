//! Kernels for attention and recurrent layers.

use super::locks::{Locked, from_floats, from_packed};
use super::{Computed, Kernel, Sizes, with_backward};
use crate::ops::attention::Attention;
use crate::ops::recurrent::{Recurrence, STATE};
use crate::{Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::recurrent::{Cell, Layer, State, Trace};
use tealight_kernels::{attention, tensor::Strided};

impl Attention {
    fn on_slices<T>(&self, inputs: &[Strided], run: impl FnOnce(attention::Attention) -> T) -> T {
        let (q, k, v) = (inputs[0], inputs[1], inputs[2]);
        let dims = [q.dims[0], q.dims[1], q.dims[2], k.dims[2]];
        let repeated = |mask: &Strided| {
            [0, 1, 2, 3].map(|dim| if mask.dims[dim] == 1 { 0 } else { mask.strides[dim] })
        };
        let mask = inputs.get(3).map(|mask| (mask.data, repeated(mask)));
        let mask = mask.as_ref().map(|(data, strides)| Strided { data, dims: &dims, strides });
        run(attention::Attention { q, k, v, mask, causal: self.causal, dropout: self.dropout })
    }
}

impl Kernel for Attention {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (settings, inputs) = (*self, x.all()?);
        let (dims, count) = ([&inputs[0].dims[..3], &inputs[2].dims[3..]].concat(), inputs.len());
        let y = from_packed(settings.on_slices(&inputs, |attention| attention.forward()), &dims);
        with_backward(y, move |pass| {
            // A mask that learns has a gradient for each weight, and those the kernel never holds together.
            if pass.wants(3) {
                return settings.backward(pass);
            }
            let slices = pass.lock();
            let inputs = (0..count).map(|index| slices.input(index)).collect::<Result<Vec<_>>>()?;
            let grad = slices.grad(0)?;
            let mut found = settings.on_slices(&inputs, |attention| attention.backward(grad));
            pass.each(|input| from_packed(std::mem::take(&mut found[input]), pass.dims(input)))
        })
    }

    fn is_composed(&self) -> bool {
        true
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        Some([&x[0].dims()[..3], &x[2].dims()[3..]].concat().into())
    }
}

impl Recurrence {
    fn layer<'a>(&'a self, weight_ih: &'a [f32], weight_hh: &'a [f32], hidden: usize) -> Layer<'a> {
        let Self { cell, reverse, ref lengths } = *self;
        Layer { cell, hidden, weight_ih, weight_hh, reverse, lengths }
    }

    fn back_through_time(&self, trace: &Trace, pass: &Pass) -> Result<Parts> {
        let slices = pass.lock();
        let (x, dy) = (slices.input(0)?, slices.grad(0)?);
        let (weight_ih, weight_hh) = (slices.input(1)?.contiguous(), slices.input(2)?.contiguous());
        let c =
            if self.cell == Cell::Lstm { slices.grad(2)?.contiguous().into() } else { Vec::new() };
        let mut state = State { h: slices.grad(1)?.contiguous().into(), c };
        let layer = self.layer(&weight_ih, &weight_hh, dy.dims[2]);
        let found = layer.backward(x, trace, dy, &mut state, pass.wants(0));
        let (mut dx, first) =
            (found.x, [state.h, state.c].into_iter().filter(|part| !part.is_empty()));
        let mut others = Vec::from_iter(found.weights.into_iter().chain(first).chain(found.biases));
        pass.each(|input| match dx.take() {
            Some(dx) => from_packed(dx, x.dims),
            None => from_floats(std::mem::take(&mut others[input - 1]), pass.dims(input)),
        })
    }
}

impl Kernel for Recurrence {
    fn run(&self, all: &Locked, is_tracked: bool) -> Result<Computed> {
        // Prediction keeps no gates.
        let (x, dims, mut trace) =
            (all.at(0)?, all.at(STATE)?.dims, is_tracked.then(Trace::default));
        let c = if self.cell == Cell::Lstm { all.optional(STATE + 1)?.into() } else { Vec::new() };
        let mut state = State { h: all.optional(STATE)?.into(), c };
        let biases = [&*all.optional(self.biases())?, &all.optional(self.biases() + 1)?];
        let (weight_ih, weight_hh) = (all.at(1)?.contiguous(), all.at(2)?.contiguous());
        let y = self.layer(&weight_ih, &weight_hh, dims[1]).forward(
            x,
            biases,
            &mut state,
            trace.as_mut(),
        );
        let last = [state.h, state.c].into_iter().filter(|part| !part.is_empty());
        let outputs = [from_packed(y, &[x.dims[0], dims[0], dims[1]])].into_iter();
        let outputs: Result<Outputs> =
            outputs.chain(last.map(|part| from_floats(part, dims))).collect();
        let (Some(trace), settings) = (trace, self.clone()) else { return super::only(outputs) };
        with_backward(outputs, move |pass| settings.back_through_time(&trace, pass))
    }

    fn is_composed(&self) -> bool {
        true
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        Some([&x[0].dims()[..1], x[STATE].dims()].concat().into())
    }
}
