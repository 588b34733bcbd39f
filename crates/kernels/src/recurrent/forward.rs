use super::{Layer, Part, Run, State, Trace, read_row, row_of};
use crate::address::prefetch_from;
use crate::matmul::{Epilogue, Matrix, MatrixMut, Reused, product};
use crate::tensor::{Layout, Packed, Strided};
use crate::{Buffer, add_scaled, threads};

impl Layer<'_> {
    /// The outputs for `x`, which is `[time, batch, inputs]`, with time and batch in its order in
    /// memory. It advances `state`, and fills `trace` if there is one. A bias may be empty.
    pub fn forward(
        self,
        x: Strided,
        biases: [&[f32]; 2],
        state: &mut State,
        trace: Option<&mut Trace>,
    ) -> Packed {
        let run = Run::new(self, x, state);
        let pass = Forward {
            run,
            x,
            of_input: Affine::new(run, self.weight_ih, biases[0], run.steps * run.batch),
            of_state: Affine::new(run, self.weight_hh, biases[1], run.batch),
            y: run.room_like(x, self.hidden),
        };
        // With no trace to keep, each stretch takes the place of the last.
        let kept = if trace.is_some() {
            run.steps
        } else {
            run.stretches().next().unwrap_or_default().len()
        };
        let mut rows = Trace::new(run, kept * run.batch);
        for steps in run.stretches() {
            let first = steps.start % kept * run.batch;
            let [seen, gates] = rows.rows_mut(first..first + steps.len() * run.batch);
            let (parts, size) = run.parts(steps, state);
            let each =
                seen.chunks_mut(size * run.seen_len).zip(gates.chunks_mut(size * run.gates_len));
            threads::share(parts.zip(each), |(part, (seen, gates))| {
                pass.advance(part, seen, gates)
            });
        }
        if let Some(trace) = trace {
            *trace = rows
        }
        // SAFETY: each step that a sample reaches has written its row.
        unsafe { pass.y.finish() }
    }
}

struct Forward<'a> {
    run: Run<'a>,
    x: Strided<'a>,
    of_input: Affine<'a>,
    of_state: Affine<'a>,
    y: Layout<2>,
}

impl Forward<'_> {
    /// Takes a part through its steps, and fills its rows of the stretch.
    fn advance(&self, part: Part, seen: &mut [f32], gates: &mut [f32]) {
        let Run { layer: Layer { cell, hidden, .. }, inputs, width, seen_len, gates_len, .. } =
            self.run;
        for ((sample, step), row) in part.rows().zip(seen.chunks_mut(seen_len)) {
            match self.run.time(step, sample) {
                Some(time) => read_row(self.x, time, sample, &mut row[..inputs]),
                None => row.fill(0.),
            }
        }
        let x = Matrix::strided(seen, seen.len() / seen_len, inputs, (seen_len, 1));
        self.of_input.apply(x, gates, gates_len);

        let Part { samples, steps, h, c } = part;
        let mut products = Buffer::zeros(samples.len() * width);
        for (place, step) in steps.clone().enumerate() {
            self.of_state.apply(Matrix::new(h, samples.len(), hidden), &mut products, width);
            let (mut memories, states) =
                (c.chunks_mut(hidden), h.chunks_mut(hidden).zip(products.chunks(width)));
            let (rows, seen, gates) = ((place..).step_by(steps.len()), &mut *seen, &mut *gates);
            let each = samples.clone().zip(rows).zip(states);
            dispatch!(simd for hidden => for ((sample, row), (h, product)) in each {
                let c = memories.next().unwrap_or_default();
                let Some(time) = self.run.time(step, sample) else { continue };
                let output = row_of(&self.y, time, sample);
                prefetch_from(self.y.numbers.at(output.start), hidden);
                seen[row * seen_len + inputs..][..hidden].copy_from_slice(h);
                cell.forward(simd, &mut gates[row * gates_len..][..gates_len], product, h, c);
                // SAFETY: it is a row of this sample, which is in no other part.
                unsafe { self.y.numbers.stretch(output) }.copy(h);
            })
        }
    }
}

/// `x Wᵀ + b`
struct Affine<'a> {
    weight: Matrix<'a>,
    bias: &'a [f32],
    packed: Option<Reused>,
}

impl<'a> Affine<'a> {
    /// For up to so many `rows` at a time.
    fn new(run: Run, weight: &'a [f32], bias: &'a [f32], rows: usize) -> Self {
        /// So few rows in all do not repay packing the weight, as when text is generated a step at a time.
        const FEW_ROWS: usize = 4;
        let weight = Matrix::new(weight, run.width, weight.len() / run.width);
        Self {
            weight,
            bias,
            packed: (run.steps * run.batch > FEW_ROWS).then(|| Reused::new(weight.t(), rows)),
        }
    }

    /// Writes rows that start `stride` apart.
    fn apply(&self, x: Matrix, y: &mut [f32], stride: usize) {
        let (bias, width) = (self.bias, self.weight.rows());
        if let Some(packed) = &self.packed {
            let y = MatrixMut::strided(y, x.rows(), width, stride);
            return packed.multiply(x, y, Epilogue { bias, ..Epilogue::default() });
        }
        // The weight times a column reads the weight where it is.
        for (index, row) in y.chunks_mut(stride).enumerate() {
            product(
                self.weight,
                x.block(index..index + 1, 0..x.cols()).t(),
                &mut row[..width],
                false,
            );
            add_scaled(&mut row[..bias.len()], 1., bias)
        }
    }
}
