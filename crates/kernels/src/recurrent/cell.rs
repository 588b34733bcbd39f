//! One step of one sample, forward and back, given its two products. The gates are in PyTorch's order.

use crate::isa::Isa;
use crate::vector::{Span, Vector, for_spans};

/// What a step computes from `a = x W_ihᵀ + b_ih` and `b = h W_hhᵀ + b_hh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    /// `h' = tanh(a + b)`
    Tanh,
    /// `h' = max(a + b, 0)`
    Relu,
    /// `r, z = σ(a + b)`, `n = tanh(a + r b)` and `h' = (1 - z) n + z h`
    Gru,
    /// `i, f, g, o = σ, σ, tanh, σ` of `a + b`, `c' = f c + i g` and `h' = o tanh c'`
    Lstm,
}

/// A row that is `N` parts of one length, with its bounds checked once.
struct Parts<'a, const N: usize>([&'a mut [f32]; N]);

impl<'a, const N: usize> Parts<'a, N> {
    #[inline(always)]
    fn of(row: &'a mut [f32], len: usize) -> Self {
        let mut rest = row;
        Self(std::array::from_fn(|_| rest.split_off_mut(..len).expect("the row has N parts")))
    }

    #[inline(always)]
    fn store<S: Isa>(&mut self, at: Span<S>, values: [Vector<S>; N]) {
        for (part, values) in self.0.iter_mut().zip(values) {
            at.store(part, values)
        }
    }
}

impl Cell {
    /// How many numbers each product has for each unit of the state.
    pub fn gates(self) -> usize {
        match self {
            Self::Tanh | Self::Relu => 1,
            Self::Gru => 3,
            Self::Lstm => 4,
        }
    }

    /// How many numbers a step keeps for each unit.
    pub(super) fn kept(self) -> usize {
        match self {
            Self::Tanh | Self::Relu => 1,
            Self::Gru => 4,
            Self::Lstm => 5,
        }
    }

    /// Advances `h` and `c`. `gates` comes with `a`, and is left with the gates' values and then with
    /// the GRU's last part of `b` or the LSTM's old `c`.
    #[inline(always)]
    pub(super) fn forward<S: Isa>(
        self,
        simd: S,
        gates: &mut [f32],
        b: &[f32],
        h: &mut [f32],
        c: &mut [f32],
    ) {
        let len = h.len();
        // Each loop is short enough for the processor to overlap several of its turns.
        let sigmoids = match self {
            Self::Tanh | Self::Relu => [0..0, 0..0],
            Self::Gru => [0..2 * len, 0..0],
            Self::Lstm => [0..2 * len, 3 * len..4 * len],
        };
        for part in sigmoids {
            let (gates, b) = (&mut gates[part.clone()], &b[part]);
            for_spans!(simd, at in b.len() => at.store(gates, (at.load(gates) + at.load(b)).sigmoid()))
        }
        match self {
            Self::Tanh | Self::Relu => for_spans!(simd, at in len => {
                let sum = at.load(gates) + at.load(b);
                let output = if self == Self::Tanh { sum.tanh() } else { sum.relu() };
                at.store(gates, output);
                at.store(h, output);
            }),
            Self::Gru => {
                let (Parts([r, z, n, kept]), b) = (Parts::of(gates, len), &b[2 * len..][..len]);
                for_spans!(simd, at in len => {
                    let new = at.load(r).mul_add(at.load(b), at.load(n)).tanh();
                    at.store(n, new);
                    at.store(kept, at.load(b));
                    at.store(h, at.load(z).mul_add(at.load(h) - new, new));
                })
            }
            Self::Lstm => {
                let (Parts([i, f, g, o, old]), b) = (Parts::of(gates, len), &b[2 * len..][..len]);
                let c = &mut c[..len];
                for_spans!(simd, at in len => {
                    let new = (at.load(g) + at.load(b)).tanh();
                    at.store(g, new);
                    at.store(old, at.load(c));
                    at.store(c, at.load(f).mul_add(at.load(c), at.load(i) * new).flushed());
                });
                for_spans!(simd, at in len => at.store(h, (at.load(o) * at.load(c).tanh()).flushed()))
            }
        }
    }

    /// Takes the gradients `dh` and `dc` back through a step, all but for the product with the state.
    #[inline(always)]
    pub(super) fn backward<S: Isa>(self, simd: S, step: Step, dh: &mut [f32], dc: &mut [f32]) {
        let (Step { gates, h, dy, da, db }, len) = (step, dh.len());
        let (zero, dy) = (Vector::splat(simd, 0.), &dy[..len]);
        let part = |index: usize| &gates[index * len..][..len];
        // Gradients shrink with each step back, and would become denormal if they were not flushed.
        match self {
            Self::Tanh | Self::Relu => for_spans!(simd, at in len => {
                let (output, grad) = (at.load(gates), at.load(dh) + at.load(dy));
                let below = if self == Self::Tanh { through_tanh(output, grad) } else { grad.where_positive(output).flushed() };
                at.store(da, below);
                at.store(dh, zero);
            }),
            Self::Gru => {
                let (r, z, n, b, h) = (part(0), part(1), part(2), part(3), &h[..len]);
                let (mut da, mut db) = (Parts::of(da, len), Parts::of(db, len));
                for_spans!(simd, at in len => {
                    let (r, z, n, grad) = (at.load(r), at.load(z), at.load(n), at.load(dh) + at.load(dy));
                    let dn = through_tanh(n, grad * (-z + 1.));
                    let (dr, dz) = (through_sigmoid(r, dn * at.load(b)), through_sigmoid(z, grad * (at.load(h) - n)));
                    da.store(at, [dr, dz, dn]);
                    db.store(at, [dr, dz, (dn * r).flushed()]);
                    at.store(dh, (grad * z).flushed());
                })
            }
            Self::Lstm => {
                let (i, f, g, o, old, dc) =
                    (part(0), part(1), part(2), part(3), part(4), &mut dc[..len]);
                let mut da = Parts::of(da, len);
                for_spans!(simd, at in len => {
                    at.store(da.0[3], at.load(f).mul_add(at.load(old), at.load(i) * at.load(g)).tanh())
                });
                for_spans!(simd, at in len => {
                    let (i, f, g, o, squashed) = (at.load(i), at.load(f), at.load(g), at.load(o), at.load(da.0[3]));
                    let grad = at.load(dh) + at.load(dy);
                    let memory = at.load(dc) + through_tanh(squashed, grad * o);
                    let (di, df) = (through_sigmoid(i, memory * g), through_sigmoid(f, memory * at.load(old)));
                    da.store(at, [di, df, through_tanh(g, memory * i), through_sigmoid(o, grad * squashed)]);
                    at.store(dc, (memory * f).flushed());
                    at.store(dh, zero);
                })
            }
        }
    }
}

/// The rows of one step of one sample, going back.
pub(super) struct Step<'a> {
    /// As [`Cell::forward`] left them.
    pub gates: &'a [f32],
    /// The state that the step started from.
    pub h: &'a [f32],
    /// The gradient of its output.
    pub dy: &'a [f32],
    /// For the gradient of `a`.
    pub da: &'a mut [f32],
    /// For that of `b`, which is the same except in a GRU. The others leave this alone.
    pub db: &'a mut [f32],
}

#[inline(always)]
fn through_sigmoid<S: Isa>(output: Vector<S>, grad: Vector<S>) -> Vector<S> {
    (grad * (-output).mul_add(output, output)).flushed()
}

#[inline(always)]
fn through_tanh<S: Isa>(output: Vector<S>, grad: Vector<S>) -> Vector<S> {
    (grad * (-output).mul_add(output, 1.)).flushed()
}
