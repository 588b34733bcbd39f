use super::trace::Stretch;
use super::{Layer, Run, State, Trace, read_row};
use crate::disjoint::{Disjoint, Layout};
use crate::matmul::{Epilogue, Matrix, MatrixMut, Reused, multiply};
use crate::tensor::{Packed, Strided};
use crate::{Buffer, add_scaled};

/// So few rows in all do not repay packing the weights, as when text is generated a step at a time.
const FEW_ROWS: usize = 4;

impl Layer<'_> {
    /// The outputs for `x`, which is `[time, batch, inputs]`, with time and batch in its order in
    /// memory. It advances `state`, and fills `trace` if there is one. A bias may be empty.
    pub fn forward(
        self,
        x: Strided,
        [bias_ih, bias_hh]: [&[f32]; 2],
        state: &mut State,
        mut trace: Option<&mut Trace>,
    ) -> Packed {
        let run = Run::new(self, x, state);
        let (Run { batch, inputs, width, .. }, hidden, (seen_len, gates_len)) =
            (run, self.hidden, run.strides());
        let (weight_ih, weight_hh) = (
            Matrix::new(self.weight_ih, width, inputs),
            Matrix::new(self.weight_hh, width, hidden),
        );
        let (few, mut packed) = (run.steps * batch <= FEW_ROWS, Reused::default());
        if !few {
            packed.fill(weight_hh.t(), batch);
        }
        let layout = Layout::like(x, hidden);
        let (mut y, [per_time, per_sample]) = (layout.zeros(), layout.strides);
        let outputs = Disjoint::new(&mut y.values);

        for steps in run.stretches() {
            let (rows, mut stretch) = (steps.len() * batch, Stretch::new());
            let (seen, gates) =
                (stretch.seen.resized(rows * seen_len), stretch.gates.resized(rows * gates_len));
            for (step, sample, row) in run.rows(steps.clone()) {
                let row = &mut seen[row * seen_len..][..seen_len];
                match run.time(step, sample) {
                    Some(time) => read_row(x, time, sample, &mut row[..inputs]),
                    None => row.fill(0.),
                }
            }
            let x = Matrix::strided(seen, rows, inputs, (seen_len, 1));
            match few {
                true => row_by_row(x, weight_ih, bias_ih, gates.chunks_mut(gates_len)),
                false => multiply(
                    x,
                    weight_ih.t(),
                    MatrixMut::strided(gates, rows, width, gates_len),
                    with(bias_ih),
                ),
            }

            let (seen, gates) = (Disjoint::new(seen), Disjoint::new(gates));
            run.share(steps.len(), state, |samples, h, c| {
                let (mut room, count) = (Buffer::zeros(samples.len() * width), samples.len());
                for step in steps.clone() {
                    for sample in samples.clone() {
                        run.time(step, sample).inspect(|time| outputs.prefetch(time * per_time + sample * per_sample, hidden));
                    }
                    match Matrix::new(h, count, hidden) {
                        h if few => row_by_row(h, weight_hh, bias_hh, room.chunks_mut(width)),
                        h => packed.multiply(h, MatrixMut::new(&mut room, count, width), with(bias_hh)),
                    }
                    let (mut memories, rows) = (c.chunks_mut(hidden), h.chunks_mut(hidden).zip(room.chunks(width)));
                    let (samples, first) = (samples.clone(), (step - steps.start) * batch);
                    dispatch!(simd for hidden => for (sample, (h, product)) in samples.zip(rows) {
                        let (c, row) = (memories.next().unwrap_or_default(), first + sample);
                        let Some(time) = run.time(step, sample) else { continue };
                        // SAFETY: these are rows of this sample, which is one thread's.
                        let (before, gates, y) = unsafe {
                            let y = outputs.slice(time * per_time + sample * per_sample, hidden);
                            (seen.slice(row * seen_len + inputs, hidden), gates.slice(row * gates_len, gates_len), y)
                        };
                        before.copy_from_slice(h);
                        self.cell.forward(simd, gates, product, h, c);
                        y.copy_from_slice(h);
                    })
                }
            });
            if let Some(Trace(stretches)) = &mut trace {
                stretches.push(stretch);
            }
        }
        y
    }
}

fn with(bias: &[f32]) -> Epilogue<'_> {
    Epilogue { bias, ..Epilogue::default() }
}

/// `x Wᵀ + b`, as `W` times each row of `x`, which reads the weight where it is.
fn row_by_row<'a>(
    x: Matrix,
    weight: Matrix,
    bias: &[f32],
    rows: impl Iterator<Item = &'a mut [f32]>,
) {
    for (index, row) in rows.enumerate() {
        let (column, row) = (x.block(index..index + 1, 0..x.cols()).t(), &mut row[..weight.rows()]);
        crate::matmul::product(weight, column, row, false);
        if !bias.is_empty() {
            add_scaled(row, 1., bias)
        }
    }
}
