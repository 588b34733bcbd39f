//! Attention, `softmax(q kᵀ / √width + mask) v`, on tensors of `[batch, heads, time, width]`.
//!
//! A head goes a few queries at a time, so only their rows of the weights ever exist, and the backward
//! pass computes them again. Memory grows with the length, and a causal mask's keys are never visited.

mod weights;

use crate::disjoint::{Disjoint, Layout};
use crate::matmul::{Epilogue, Matrix, MatrixMut, Reused};
use crate::tensor::{Packed, Strided};
use crate::{Buffer, Dropout, threads};
use std::ops::Range;
use weights::Block;

/// The fewest multiply-adds worth a thread.
const LEAST_PART: usize = 1 << 18;

/// The operands, with any strides. None is empty.
#[derive(Clone, Copy, Debug)]
pub struct Attention<'a> {
    /// `[batch, heads, queries, width]`
    pub q: Strided<'a>,
    /// `[batch, heads, keys, width]`
    pub k: Strided<'a>,
    /// `[batch, heads, keys, width of the output]`
    pub v: Strided<'a>,
    /// `[batch, heads, queries, keys]`, added to the scores. A query that sees no key gets zeros.
    pub mask: Option<Strided<'a>>,
    /// Whether each query sees only the keys up to its own position.
    pub causal: bool,
    /// Applied to the weights, as if they lay row after row.
    pub dropout: Option<Dropout>,
}

/// A thread's room for one head.
#[derive(Default)]
struct Room {
    weights: Buffer,
    slopes: Buffer,
    /// kᵀ
    keys: Reused,
    /// v going forward, and vᵀ going back.
    values: Reused,
    /// k
    key_rows: Reused,
    /// A block of the queries, or of the output's gradient.
    block: Reused,
}

impl Attention<'_> {
    /// The output, whose dimensions lie in memory as those of `q` do.
    pub fn forward(self) -> Packed {
        let layout = Layout::like(self.q, self.v.dims[3]);
        let mut y = layout.zeros();
        let output = Output::new(&layout, &mut y, self.v.dims[3]);
        self.each_head(&|head, room| {
            room.keys.fill(head.of(self.k).t(), self.q.dims[2]);
            room.values.fill(head.of(self.v), self.q.dims[2]);
            for block in self.blocks(head) {
                let weights = block.weights(&room.keys, &mut room.weights);
                block.drop_out(weights);
                // SAFETY: each head goes to one thread.
                let y = unsafe { output.rows(head, block.queries.clone()) };
                room.values.multiply(block.matrix(weights), y, Epilogue::default());
            }
        });
        y
    }

    /// The gradients of `q`, `k` and `v`, given the output's.
    pub fn backward(self, grad: Strided) -> [Packed; 3] {
        assert!(grad.dims[..3] == self.q.dims[..3] && grad.dims[3..] == self.v.dims[3..]);
        let inputs = [self.q, self.k, self.v];
        let layouts = inputs.map(|x| Layout::like(x, x.dims[3]));
        let mut gradients = layouts.each_ref().map(Layout::zeros);
        let mut places = layouts.iter().zip(&mut gradients);
        let [dq, dk, dv] = inputs.map(|x| {
            places
                .next()
                .map(|(layout, room)| Output::new(layout, room, x.dims[3]))
                .expect("there are three")
        });
        let add = Epilogue { accumulate: true, ..Epilogue::default() };
        self.each_head(&|head, room| {
            room.keys.fill(head.of(self.k).t(), self.q.dims[2]);
            room.values.fill(head.of(self.v).t(), self.q.dims[2]);
            room.key_rows.fill(head.of(self.k), self.q.dims[2]);
            for block in self.blocks(head) {
                let (q, dy) = (block.of(self.q), block.of(grad));
                let weights = block.weights(&room.keys, &mut room.weights);
                let slopes = room.slopes.resized(weights.len());
                room.values.multiply(dy, block.matrix_mut(slopes), Epilogue::default());
                block.drop_out(slopes);
                block.back_through_softmax(weights, slopes);
                block.drop_out(weights);
                let (weights, slopes) = (block.matrix(weights), block.matrix(slopes));
                // SAFETY: each head goes to one thread.
                let (dq, dk, dv) = unsafe {
                    (
                        dq.rows(head, block.queries.clone()),
                        dk.rows(head, 0..block.keys),
                        dv.rows(head, 0..block.keys),
                    )
                };
                room.key_rows.multiply(slopes, dq, Epilogue::default());
                room.block.fill(q, block.keys);
                room.block.multiply(slopes.t(), dk, add);
                room.block.fill(dy, block.keys);
                room.block.multiply(weights.t(), dv, add);
            }
        });
        gradients
    }

    fn each_head(self, work: &(dyn Fn(Head, &mut Room) + Sync)) {
        let (&[batch, heads, queries, width], &[.., keys, outputs]) = (self.q.dims, self.v.dims)
        else {
            panic!("attention takes four dimensions")
        };
        assert!(
            self.k.dims == [batch, heads, keys, width]
                && self.v.dims == [batch, heads, keys, outputs]
        );
        assert!(self.mask.is_none_or(|mask| mask.dims == [batch, heads, queries, keys]));
        let count = batch * heads;
        let terms = (count * queries).saturating_mul(keys).saturating_mul(width + outputs);
        let size = count.div_ceil(threads::parts_for(terms, LEAST_PART));
        threads::share((0..count).step_by(size), |first| {
            let mut room = Room::default();
            for index in first..count.min(first + size) {
                work(Head { sample: index / heads, index: index % heads }, &mut room)
            }
        })
    }

    /// Low blocks follow a causal mask more closely, and high ones make better products.
    fn blocks(&self, head: Head) -> impl Iterator<Item = Block<'_>> {
        let (count, keys) = (self.q.dims[2], self.k.dims[2]);
        let height = if self.causal { (count / 64 * 16).clamp(16, 64) } else { 64 };
        (0..count).step_by(height).map(move |top| {
            let queries = top..count.min(top + height);
            Block {
                all: self,
                head,
                keys: if self.causal { keys.min(queries.end) } else { keys },
                queries,
            }
        })
    }
}

/// One head of one sample.
#[derive(Clone, Copy)]
struct Head {
    sample: usize,
    index: usize,
}

impl Head {
    fn start(self, strides: &[usize]) -> usize {
        self.sample * strides[0] + self.index * strides[1]
    }

    fn of(self, x: Strided<'_>) -> Matrix<'_> {
        Matrix::strided(
            &x.data[self.start(x.strides)..],
            x.dims[2],
            x.dims[3],
            (x.strides[2], x.strides[3]),
        )
    }
}

/// A result that the heads write side by side.
struct Output<'a> {
    numbers: Disjoint<'a>,
    strides: [usize; 3],
    width: usize,
}

impl<'a> Output<'a> {
    fn new(layout: &Layout<3>, room: &'a mut Packed, width: usize) -> Self {
        Self { numbers: Disjoint::new(&mut room.values), strides: layout.strides, width }
    }

    /// # Safety
    /// The output has these rows, and no other matrix of this head's is in use.
    unsafe fn rows(&self, head: Head, rows: Range<usize>) -> MatrixMut<'a> {
        let start = head.start(&self.strides) + rows.start * self.strides[2];
        // SAFETY: the caller's promise, and a layout keeps the heads apart.
        unsafe { self.numbers.rows(start, (rows.len(), self.width), self.strides[2]) }
    }
}
