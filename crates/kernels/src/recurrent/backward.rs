use super::cell::Step;
use super::{Cell, LEAST_PART, Layer, Run, State, Trace, read_row};
use crate::address::prefetch_from;
use crate::disjoint::{Disjoint, Layout};
use crate::matmul::{Epilogue, Matrix, MatrixMut, Reused, product};
use crate::tensor::{Packed, Strided};
use crate::{Buffer, add_scaled, dense, threads};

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
        let (Run { batch, inputs, width, .. }, hidden, (seen_len, gates_len)) =
            (run, self.hidden, run.strides());
        assert!(dy.dims == [run.steps, batch, hidden] && trace.0.len() == run.stretches().len());
        let mut packed = Reused::default();
        packed.fill(Matrix::new(self.weight_hh, width, hidden), batch);
        let layout = Layout::<2>::like(x, inputs);
        let mut dx = wants_x.then(|| layout.zeros());
        let (mut weights, mut biases) = (
            [inputs, hidden].map(|cols| vec![0.; width * cols]),
            [(); 2].map(|()| vec![0.; width]),
        );
        // The gradients of the two products, which differ only in a GRU. They are also read by columns,
        // and rows whose length is a power of two would all fall in one set of the cache.
        let (mut da, mut db, apart) =
            (Buffer::default(), Buffer::default(), self.cell == Cell::Gru);
        let da_len = (width.div_ceil(Buffer::LINE) | 1) * Buffer::LINE;
        let (db_len, mut room, mut factors) =
            (if apart { da_len } else { 0 }, Buffer::default(), Reused::default());

        for (steps, stretch) in run.stretches().zip(&trace.0).rev() {
            let rows = steps.len() * batch;
            let dys = room.resized(rows * hidden);
            for (step, sample, row) in run.rows(steps.clone()) {
                run.time(step, sample).inspect(|&time| {
                    read_row(dy, time, sample, &mut dys[row * hidden..][..hidden])
                });
            }
            let (dys, das, dbs) = (
                &*dys,
                Disjoint::new(da.resized(rows * da_len)),
                Disjoint::new(db.resized(rows * db_len)),
            );
            run.share(steps.len(), state, |samples, dh, dc| {
                for step in steps.clone().rev() {
                    let (first, count) = ((step - steps.start) * batch + samples.start, samples.len());
                    // SAFETY: these are rows of these samples, which are one thread's.
                    let (da, db) = unsafe { (das.slice(first * da_len, count * da_len), dbs.slice(first * db_len, count * db_len)) };
                    let (mut memories, states) = (dc.chunks_mut(hidden), dh.chunks_mut(hidden));
                    let (all_da, all_db, top) = (&mut *da, &mut *db, samples.start);
                    dispatch!(simd for hidden => for (index, dh) in states.enumerate() {
                        let (da, db) = (&mut all_da[index * da_len..][..da_len], &mut all_db[index * db_len..][..db_len]);
                        let (dc, row) = (memories.next().unwrap_or_default(), first + index);
                        if run.time(step, top + index).is_none() {
                            da.fill(0.);
                            db.fill(0.);
                            continue;
                        }
                        let (gates, h) = (&stretch.gates[row * gates_len..], &stretch.seen[row * seen_len + inputs..]);
                        // The gates left the cache long ago, and a row's parts are too short for the processor to foresee.
                        let next = if index + 2 < count { row + 2 } else { (row + 2).wrapping_sub(count + batch) };
                        prefetch_from(stretch.gates.as_ptr().wrapping_add(next.wrapping_mul(gates_len)), gates_len);
                        self.cell.backward(simd, Step { gates, h, dy: &dys[row * hidden..], da, db }, dh, dc)
                    });
                    let grad = Matrix::strided(if apart { db } else { da }, count, width, (da_len, 1));
                    packed.multiply(grad, MatrixMut::new(dh, count, hidden), ADD);
                }
            });

            let seen = Matrix::new(&stretch.seen, rows, seen_len);
            for (side, cols) in [0..inputs, inputs..seen_len].into_iter().enumerate() {
                let grad = if side == 1 && apart { &db } else { &da };
                if side == 0 || apart {
                    dense::bias_gradient(grad, room.resized(da_len));
                }
                add_scaled(&mut biases[side], 1., &room[..width]);
                factors.fill(seen.block(0..rows, cols.clone()), width);
                add_products(
                    Matrix::strided(grad, width, rows, (1, da_len)),
                    &factors,
                    &mut weights[side],
                );
            }
            let Some(dx) = &mut dx else { continue };
            let (grad, weight) = (
                Matrix::strided(&da, rows, width, (da_len, 1)),
                Matrix::new(self.weight_ih, width, inputs),
            );
            product(grad, weight, room.resized(rows * inputs), false);
            for (step, sample, row) in run.rows(steps) {
                let Some(time) = run.time(step, sample) else { continue };
                let start = time * layout.strides[0] + sample * layout.strides[1];
                dx.values[start..][..inputs].copy_from_slice(&room[row * inputs..][..inputs]);
            }
        }
        Gradients { x: dx, weights, biases }
    }
}

const ADD: Epilogue = Epilogue { accumulate: true, bias: &[], relu: false, gate: &[] };

/// `sums += a b`. Unlike the general product, it reads a transposed `a` where it is.
fn add_products(a: Matrix, b: &Reused, sums: &mut [f32]) {
    let cols = sums.len() / a.rows();
    let size = a.rows().div_ceil(threads::parts_for(sums.len() * a.cols(), LEAST_PART));
    threads::share(sums.chunks_mut(size * cols).enumerate(), |(part, sums)| {
        let a = a.block(part * size..(part + 1) * size, 0..a.cols());
        b.multiply(a, MatrixMut::new(sums, a.rows(), cols), ADD)
    })
}
