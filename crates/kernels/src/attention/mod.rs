//! Attention, `softmax(q kᵀ / √width + mask) v`, on tensors of `[batch, heads, time, width]`.
//!
//! A head goes a few queries at a time, so only their rows of the weights ever exist, and the backward
//! pass computes them again. Memory grows with the length, and a causal mask's keys are never visited.

mod weights;

use crate::matmul::{Epilogue, Matrix, MatrixMut, Reused};
use crate::tensor::{Layout, Packed, Strided};
use crate::{Buffer, Dropout, threads};
use std::ops::Range;
use weights::Block;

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
        let output = Layout::like(self.q, self.v.dims[3]);
        self.each_head(&|head, room| {
            room.keys.fill(head.of(self.k).t(), self.q.dims[2]);
            room.values.fill(head.of(self.v), self.q.dims[2]);
            for block in self.blocks(head) {
                let weights = block.weights(&room.keys, &mut room.weights);
                block.drop_out(weights);
                // SAFETY: each head goes to one thread.
                let y = unsafe { head.rows(&output, block.queries.clone()) };
                room.values.multiply(block.matrix(weights), y, Epilogue::default());
            }
        });
        // SAFETY: the blocks of the heads cover it.
        unsafe { output.finish() }
    }

    /// The gradients of `q`, `k` and `v`, given the output's.
    pub fn backward(self, grad: Strided) -> [Packed; 3] {
        assert!(grad.dims[..3] == self.q.dims[..3] && grad.dims[3..] == self.v.dims[3..]);
        let gradients = [self.q, self.k, self.v].map(|x| Layout::like(x, x.dims[3]));
        let [dq, dk, dv] = &gradients;
        let add = Epilogue { accumulate: true, ..Epilogue::default() };
        self.each_head(&|head, room| {
            room.keys.fill(head.of(self.k).t(), self.q.dims[2]);
            room.values.fill(head.of(self.v).t(), self.q.dims[2]);
            room.key_rows.fill(head.of(self.k), self.q.dims[2]);
            for sums in [dk, dv] {
                // SAFETY: each head goes to one thread.
                unsafe { head.rows(sums, 0..self.k.dims[2]) }.zero()
            }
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
                        head.rows(dq, block.queries.clone()),
                        head.rows(dk, 0..block.keys),
                        head.rows(dv, 0..block.keys),
                    )
                };
                room.key_rows.multiply(slopes, dq, Epilogue::default());
                room.block.fill(q, block.keys);
                room.block.multiply(slopes.t(), dk, add);
                room.block.fill(dy, block.keys);
                room.block.multiply(weights.t(), dv, add);
            }
        });
        // SAFETY: the heads cover them.
        gradients.map(|gradient| unsafe { gradient.finish() })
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
        assert!(self.q.count() > 0 && self.v.count() > 0);
        assert!(self.mask.is_none_or(|mask| mask.dims == [batch, heads, queries, keys]));
        let count = batch * heads;
        let each = 2 * (width + outputs) + threads::EXPONENTIAL / 2;
        threads::in_parts(
            count,
            1,
            (count * queries).saturating_mul(keys).saturating_mul(each),
            |part| {
                let mut room = Room::default();
                part.for_each(|index| {
                    work(Head { sample: index / heads, index: index % heads }, &mut room)
                })
            },
        )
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

    /// # Safety
    /// The output has these rows, and no other matrix of this head's is in use.
    unsafe fn rows(self, output: &Layout<3>, rows: Range<usize>) -> MatrixMut<'_> {
        let start = self.start(&output.strides) + rows.start * output.strides[2];
        // SAFETY: the caller's promise, and a layout keeps the heads apart.
        unsafe { output.numbers.rows(start, (rows.len(), output.width), output.strides[2]) }
    }
}
