use super::cell::Step;
use super::trace::Stretch;
use super::{Cell, Layer, Part, Run, State, Trace, read_row, row_of};
use crate::address::prefetch_from;
use crate::matmul::{Epilogue, Matrix, MatrixMut, Reused};
use crate::sums::Carried;
use crate::tensor::{Layout, Packed, Strided};
use crate::{Buffer, dense, threads};

const ADD: Epilogue = Epilogue { accumulate: true, bias: &[], relu: false, gate: &[] };

/// The gradients of a layer's input and parameters.
#[derive(Debug)]
pub struct Gradients {
    /// If it was wanted. Time and batch are in the input's order in memory.
    pub x: Option<Packed>,
    /// Of `weight_ih` and `weight_hh`.
    pub weights: [Vec<f32>; 2],
    /// Of `bias_ih` and `bias_hh`.
    pub biases: [Vec<f32>; 2],
}

impl Layer<'_> {
    /// Goes back through the forward pass on `x` that left `trace`, given the gradient `dy` of its
    /// outputs. `state` comes as the gradient of the last state, and is left as that of the first.
    pub fn backward(
        self,
        x: Strided,
        trace: &Trace,
        dy: Strided,
        state: &mut State,
        wants_x: bool,
    ) -> Gradients {
        let run = Run::new(self, x, state);
        let Run { batch, inputs, width, seen_len, .. } = run;
        assert!(dy.dims == [run.steps, batch, self.hidden]);
        let weight_ih =
            || Reused::new(Matrix::new(self.weight_ih, width, inputs), run.steps * batch);
        // The gradients of the two products are the same, except in a GRU. There they lie side by side.
        let (apart, both) = (self.cell == Cell::Gru, 0..seen_len);
        let sides =
            if apart { &[(0, 0..inputs), (width, inputs..seen_len)][..] } else { &[(0, both)] };
        // They are also read by columns, and rows of a power of two would all fall in one set of the cache.
        let slopes_len = ((sides.len() * width).div_ceil(Buffer::LINE) | 1) * Buffer::LINE;
        let pass = Backward {
            run,
            dy,
            slopes_len,
            of_state: if apart { width } else { 0 },
            weight_hh: Reused::new(Matrix::new(self.weight_hh, width, self.hidden), batch),
            dx: wants_x.then(|| (run.room_like(x, inputs), weight_ih())),
        };
        let (mut weights, mut biases) = (Buffer::zeros(width * seen_len), vec![0.; slopes_len]);
        let (mut slopes, mut factors) = (Buffer::default(), Reused::default());
        let (mut of_weights, mut of_biases) = (Carried::default(), Carried::default());

        let mut chain = 0;
        for steps in run.stretches().rev() {
            let stretch = &trace.stretch(steps.start * batch..steps.end * batch);
            // The weights' sums are chains through the stretches, which must not grow long.
            let rows = steps.len() * batch;
            chain += rows;
            if chain > 4096 {
                of_weights.take(&mut weights);
                chain = rows
            }
            let (parts, size) = run.parts(steps, state);
            let parts = parts.zip(slopes.resized(rows * slopes_len).chunks_mut(size * slopes_len));
            threads::share(parts, |(part, slopes)| pass.retreat(part, stretch, slopes));
            dense::bias_gradient(&slopes, &mut biases);
            of_biases.take(&mut biases);
            // Unlike the general product, this reads the transposed slopes where they are.
            let size = width.div_ceil(threads::worth(weights.len().saturating_mul(rows)));
            for (start, cols) in sides {
                factors.fill(
                    Matrix::new(stretch.seen, rows, seen_len).block(0..rows, cols.clone()),
                    width,
                );
                let slopes = Matrix::strided(&slopes[*start..], width, rows, (1, slopes_len));
                threads::share(weights.chunks_mut(size * seen_len).enumerate(), |(part, sums)| {
                    let slopes = slopes.block(part * size..(part + 1) * size, 0..rows);
                    let sums = MatrixMut::strided(
                        &mut sums[cols.start..],
                        slopes.rows(),
                        cols.len(),
                        seen_len,
                    );
                    factors.multiply(slopes, sums, ADD)
                })
            }
        }
        of_weights.give_back(&mut weights);
        of_biases.give_back(&mut biases);
        let weights = [0..inputs, inputs..seen_len].map(|cols| {
            Vec::from_iter(weights.chunks(seen_len).map(|row| &row[cols.clone()])).concat()
        });
        let biases = [0, pass.of_state].map(|start| biases[start..][..width].to_vec());
        // SAFETY: each step that a sample reaches has written its row.
        Gradients { x: pass.dx.map(|(dx, _)| unsafe { dx.finish() }), weights, biases }
    }
}

struct Backward<'a> {
    run: Run<'a>,
    dy: Strided<'a>,
    /// The length of a row of slopes, and where in it those of the product with the state start.
    slopes_len: usize,
    of_state: usize,
    weight_hh: Reused,
    /// With `weight_ih`.
    dx: Option<(Layout<2>, Reused)>,
}

impl Backward<'_> {
    /// Takes a part back through its steps, and fills its rows of `slopes`: the products' gradients.
    fn retreat(&self, part: Part, stretch: &Stretch, slopes: &mut [f32]) {
        let Self { run, dy, slopes_len, of_state, .. } = *self;
        let Run { layer: Layer { cell, hidden, .. }, inputs, width, seen_len, gates_len, .. } = run;
        let (all_rows, Part { samples, steps, h: dh, c: dc }) = (part.rows(), part);
        let (count, len, mut grad) = (samples.len(), steps.len(), vec![0.; hidden]);
        let (gates, seen) = (
            &stretch.gates[samples.start * len * gates_len..],
            &stretch.seen[samples.start * len * seen_len..],
        );
        for (place, step) in steps.enumerate().rev() {
            let (mut memories, rows) = (dc.chunks_mut(hidden), (place..).step_by(len));
            let (each, all, grad) =
                (samples.clone().zip(rows).zip(dh.chunks_mut(hidden)), &mut *slopes, &mut grad[..]);
            dispatch!(simd for hidden => for ((sample, row), dh) in each {
                let (dc, slopes) = (memories.next().unwrap_or_default(), &mut all[row * slopes_len..][..slopes_len]);
                let Some(time) = run.time(step, sample) else {
                    slopes.fill(0.);
                    continue;
                };
                // The next sample's rows left the cache long ago, and are too short for the processor to foresee.
                prefetch_from(gates.as_ptr().wrapping_add((row + len) * gates_len), gates_len);
                prefetch_from(dy.data.as_ptr().wrapping_add(time * dy.strides[0] + (sample + 1) * dy.strides[1]), hidden);
                read_row(dy, time, sample, grad);
                let ((da, db), h) = (slopes.split_at_mut(width), &seen[row * seen_len + inputs..]);
                cell.backward(simd, Step { gates: &gates[row * gates_len..], h, dy: grad, da, db }, dh, dc)
            });
            let slopes = Matrix::strided(
                &slopes[place * slopes_len + of_state..],
                count,
                width,
                (len * slopes_len, 1),
            );
            self.weight_hh.multiply(slopes, MatrixMut::new(dh, count, hidden), ADD);
        }

        let Some((dx, weight_ih)) = &self.dx else { return };
        let (slopes, mut found) = (
            Matrix::strided(slopes, count * len, width, (slopes_len, 1)),
            Buffer::zeros(count * len * inputs),
        );
        weight_ih.multiply(
            slopes,
            MatrixMut::new(&mut found, count * len, inputs),
            Epilogue::default(),
        );
        for ((sample, step), row) in all_rows.zip(found.chunks(inputs)) {
            let Some(time) = run.time(step, sample) else { continue };
            // SAFETY: it is a row of this sample, which is in no other part.
            unsafe { dx.numbers.stretch(row_of(dx, time, sample)) }.copy(row);
        }
    }
}
