//! A row's loss is `ln Σ e^(z - max) - (z[label] - max)`, and its gradient `softmax(z) - one_hot`.

use crate::isa::Isa;
use crate::square::Square;
use crate::vector::{Vector, for_spans};

/// The mean cross-entropy of `logits`, a row for each label. Labels are below the row's length.
pub fn cross_entropy(logits: &[f32], labels: &[u32], grad: &mut [f32]) -> f32 {
    let classes = logits.len() / labels.len();
    assert!(logits.len() == grad.len() && logits.len() == classes * labels.len());
    let per_row = 1. / labels.len() as f64;
    let share = per_row as f32;
    dispatch!(simd for classes => {
        let mut batch = Batch { logits, labels, grad, classes, share, total: 0., product: 1. };
        batch.add_rows(simd);
        ((batch.total + batch.product.ln()) * per_row) as f32
    })
}

struct Batch<'a> {
    logits: &'a [f32],
    labels: &'a [u32],
    grad: &'a mut [f32],
    classes: usize,
    /// Each row's weight in the mean.
    share: f32,
    /// The rows' losses add up to `total + ln(product)`, which takes one logarithm for many rows.
    total: f64,
    product: f64,
}

impl Batch<'_> {
    #[inline(always)]
    fn add_rows<S: Isa>(&mut self, simd: S) {
        let (rows, mut top) = (self.labels.len(), 0);
        while top < rows {
            if self.classes <= S::LANES {
                self.add_short_rows(simd, top, S::LANES.min(rows - top));
                top += S::LANES;
            } else {
                self.add_long_row(simd, top);
                top += 1;
            }
        }
    }

    /// With a lane for each class.
    #[inline(always)]
    fn add_long_row<S: Isa>(&mut self, simd: S, row: usize) {
        let classes = self.classes;
        let z = &self.logits[row * classes..][..classes];
        let grad = &mut self.grad[row * classes..][..classes];
        let max = z.iter().fold(f32::NEG_INFINITY, |max, &z| if z > max { z } else { max });
        // The last vector stays in a register, since a partial store is slow to read back.
        let (head, tail) = z.split_at((classes - 1) / S::LANES * S::LANES);
        let (mut sum, mut last) = (Vector::splat(simd, 0.), Vector::splat(simd, 0.));
        for_spans!(simd, at in head.len() => {
            let power = (at.load(z) - max).exp();
            at.store(grad, power);
            sum = sum + power;
        });
        for_spans!(simd, at in tail.len() => last = at.only((at.load(tail) - max).exp()));
        let sum = (sum + last).sum();
        let scale = self.share / sum;
        for_spans!(simd, at in head.len() => at.store(grad, at.load(grad).flushed() * scale));
        for_spans!(simd, at in tail.len() => at.store(&mut grad[head.len()..], last.flushed() * scale));
        self.add_label(row, max, sum);
    }

    /// With a lane for each row, since a few classes would leave most lanes idle.
    #[inline(always)]
    fn add_short_rows<S: Isa>(&mut self, simd: S, top: usize, rows: usize) {
        let (classes, numbers) = (self.classes, top * self.classes..(top + rows) * self.classes);
        let (z, grad) = (&self.logits[numbers.clone()], &mut self.grad[numbers]);
        // SAFETY: `z` has `rows` rows of `classes` numbers.
        let mut square =
            unsafe { Square::read(simd, z.as_ptr(), classes, (rows, classes)) }.transposed();
        let columns = &mut square.lines()[..classes];
        let (mut max, mut sum) = (columns[0], Vector::splat(simd, 0.));
        for z in &*columns {
            max.lanes = simd.max_f32s(max.lanes, z.lanes);
        }
        for z in &mut *columns {
            *z = (*z - max).exp();
            sum = sum + *z;
        }
        let scale = sum.filled(self.share) / sum;
        for power in columns {
            *power = power.flushed() * scale;
        }
        // SAFETY: so has `grad`.
        unsafe { square.transposed().write(grad.as_mut_ptr(), classes, (rows, classes)) }
        for row in 0..rows {
            self.add_label(top + row, max.numbers()[row], sum.numbers()[row]);
        }
    }

    /// Finishes a row whose gradient holds its share of the softmax.
    #[inline(always)]
    fn add_label(&mut self, row: usize, max: f32, sum: f32) {
        let label = self.labels[row] as usize;
        assert!(label < self.classes);
        let at = row * self.classes + label;
        self.grad[at] -= self.share;
        self.total -= f64::from(self.logits[at] - max);
        self.product *= f64::from(sum);
        if self.product > 1e280 {
            self.total += std::mem::replace(&mut self.product, 1.).ln();
        }
    }
}
