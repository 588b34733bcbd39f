//! A dense layer with its activation, for the tape, the compiled step and the predictor alike.
//! Weights are `[outputs, inputs]`, as in PyTorch, and everything else has a row for each sample.

use crate::isa::Isa;
use crate::matmul::{Epilogue, MatrixMut, multiply, new_product};
pub use crate::matmul::{Half, Matrix, Prepared, Reused};
use crate::sums::RUN;
use crate::tensor::Strided;
use crate::vector::{Vector, for_spans};
use crate::{Activation, Buffer, activation, threads};

/// Where a result goes.
pub enum Room<'a> {
    /// Of the right length already.
    Slice(&'a mut [f32]),
    /// Resized to fit.
    Reused(&'a mut Buffer),
    /// Replaced by a new vector, which spares a large result a pass of zeros.
    Fresh(&'a mut Vec<f32>),
}

impl<'a> Room<'a> {
    #[inline(always)]
    fn of_len(self, len: usize) -> &'a mut [f32] {
        match self {
            Self::Slice(slice) => slice,
            Self::Reused(buffer) => buffer.resized(len),
            Self::Fresh(_) => unreachable!("a fresh vector is written once"),
        }
    }

    #[inline(always)]
    fn activated(self, function: Activation, z: &[f32]) {
        let Self::Fresh(vector) = self else {
            return activation::forward(function, z, self.of_len(z.len()));
        };
        *vector =
            activation::of(function, Strided { data: z, dims: &[z.len()], strides: &[1] }).values
    }

    #[inline(always)]
    fn product(self, a: Matrix, b: Matrix, epilogue: Epilogue) -> &'a mut [f32] {
        if let Self::Fresh(vector) = self {
            *vector = new_product(a, b, epilogue);
            return vector;
        }
        let c = self.of_len(a.rows().saturating_mul(b.cols()));
        multiply(a, b, MatrixMut::new(c, a.rows(), b.cols()), epilogue);
        c
    }
}

/// `y = f(z)`, where `z = x Wᵀ + b`. An empty `bias` is no bias. `z` is written only if `f` needs a
/// pass of its own, which ReLU does not.
#[inline(always)]
pub fn forward(x: Matrix, weight: Matrix, bias: &[f32], f: Option<Activation>, z: Room, y: Room) {
    let relu = matches!(f, Some(Activation::Relu));
    let epilogue = Epilogue { bias, relu, ..Epilogue::default() };
    match f.filter(|_| !relu) {
        None => _ = y.product(x, weight.t(), epilogue),
        Some(f) => y.activated(f, z.product(x, weight.t(), epilogue)),
    }
}

/// The `y` of [`forward`], from a copy of the weight that was packed beforehand.
pub fn forward_packed(x: Matrix, weight: &Reused, bias: &[f32], f: Option<Activation>) -> Vec<f32> {
    let relu = matches!(f, Some(Activation::Relu));
    let (z, mut y) =
        (weight.new_product(x, Epilogue { bias, relu, ..Epilogue::default() }), Vec::new());
    let Some(f) = f.filter(|_| !relu) else { return z };
    Room::Fresh(&mut y).activated(f, &z);
    y
}

/// `dx = dz W`. If `x` came out of an activation, give it as `below`, with what its slope is
/// [read from](activation::backward), to go back through that too.
#[inline(always)]
pub fn input_gradient(dz: Matrix, weight: Matrix, below: Option<(Activation, &[f32])>, dx: Room) {
    let (gate, rest) = match below {
        Some((Activation::Relu, y)) => (y, None),
        other => (&[][..], other),
    };
    let dx = dx.product(dz, weight, Epilogue { gate, ..Epilogue::default() });
    if let Some((f, read)) = rest {
        activation::backward(f, read, dx)
    }
}

/// `dW = dzᵀ x`
#[inline(always)]
pub fn weight_gradient(dz: Matrix, x: Matrix, dw: Room) {
    dw.product(dz.t(), x, Epilogue::default());
}

/// `db` is the sum of the rows of `dy`.
pub fn bias_gradient(dy: &[f32], db: &mut [f32]) {
    if dy.is_empty() || db.is_empty() {
        return db.fill(0.);
    }
    match threads::worth(dy.len().saturating_mul(threads::NUMBER / 2)) {
        1 if dy.len() <= AT_ONCE * db.len() => add_columns(dy, db.len(), db),
        parts => share_columns(parts, dy, db),
    }
}

/// The rows that are summed in `f32`, eight at a time. Those sums are added in `f64`.
const AT_ONCE: usize = 8 * RUN;

/// Kept out of line, so that a small layer does not pay for setting it up.
#[inline(never)]
fn share_columns(parts: usize, dy: &[f32], db: &mut [f32]) {
    const STRIP: usize = 512;
    let width = db.len();
    let size = width.div_ceil(parts).next_multiple_of(Buffer::LINE).min(STRIP);
    threads::share(db.chunks_mut(size).enumerate(), |(part, db)| {
        let mut totals = [0.; STRIP];
        for rows in dy.chunks(AT_ONCE * width) {
            add_columns(&rows[part * size..], width, db);
            totals.iter_mut().zip(&*db).for_each(|(total, &sum)| *total += f64::from(sum));
        }
        db.iter_mut().zip(totals).for_each(|(sum, total)| *sum = total as f32);
    });
}

/// Sums the first columns of `rows`, which start `width` apart.
#[inline(always)]
fn add_columns(rows: &[f32], width: usize, sums: &mut [f32]) {
    let mut rest = rows;
    dispatch!(simd for width => while !rest.is_empty() {
        // The first rows overwrite `sums`, since reading back a fresh fill stalls the processor.
        let first = rest.len() == rows.len();
        rest = match rest.len() {
            left if left > 7 * width => add_rows::<_, 8>(simd, rest, width, sums, first),
            left if left > 3 * width => add_rows::<_, 4>(simd, rest, width, sums, first),
            _ => add_rows::<_, 1>(simd, rest, width, sums, first),
        }
    })
}

/// Adds the first `R` of `rows` to `sums`, or replaces them if `first`. Returns the other rows.
#[inline(always)]
fn add_rows<'a, S: Isa, const R: usize>(
    simd: S,
    rows: &'a [f32],
    width: usize,
    sums: &mut [f32],
    first: bool,
) -> &'a [f32] {
    let taken = &rows[..(R - 1) * width + sums.len()];
    for_spans!(simd, at in sums.len() => {
        let mut terms = [Vector::splat(simd, 0.); R];
        for (row, term) in terms.iter_mut().enumerate() {
            // SAFETY: `taken` has `R` rows that start `width` apart, each as long as `sums`.
            *term = unsafe { at.read(taken.as_ptr().add(row * width)) };
        }
        let sum = Vector::total(&mut terms);
        at.store(sums, if first { sum } else { at.load(sums) + sum });
    });
    rows.get(R * width..).unwrap_or_default()
}
