//! Normalising each row by itself: `y = (x - mean) / √(variance + ε) × weight + bias`.

use crate::isa::Isa;
use crate::vector::{Vector, for_spans};
use crate::{add_scaled, threads};

/// The fewest numbers worth a thread.
const LEAST_PART: usize = 1 << 14;
/// Each block of rows has its own sums for the parameters, so the bits do not depend on the threads.
const BLOCK: usize = 64;
/// So many rows go through each stage together. One alone would wait for its sums.
const TOGETHER: usize = 8;

/// Layer normalisation, or RMS normalisation.
#[derive(Clone, Copy, Debug)]
pub struct LayerNorm<'a> {
    /// As long as a row.
    pub weight: &'a [f32],
    /// Added to the variance.
    pub eps: f32,
    /// Whether the mean is taken off. RMS normalisation counts it as zero.
    pub centred: bool,
}

/// A row's mean, and the reciprocal of its deviation.
pub type Moments = [f32; 2];

impl LayerNorm<'_> {
    /// The outputs, and each row's moments. An empty `bias` is no bias.
    pub fn forward(self, x: &[f32], bias: &[f32]) -> (Vec<f32>, Vec<Moments>) {
        let (width, size) = (self.weight.len(), self.rows_per_part(x));
        assert!(bias.is_empty() || bias.len() == width);
        let (mut y, mut moments) = (vec![0.; x.len()], vec![[0.; 2]; x.len() / width]);
        let parts =
            x.chunks(size * width).zip(y.chunks_mut(size * width)).zip(moments.chunks_mut(size));
        threads::share(parts, |((x, y), moments)| {
            let groups = x.chunks(TOGETHER * width).zip(y.chunks_mut(TOGETHER * width));
            dispatch!(simd for width => for ((x, y), moments) in groups.zip(moments.chunks_mut(TOGETHER)) {
                self.normalise(simd, x, bias, y, moments)
            })
        });
        (y, moments)
    }

    /// The gradients of `x`, of the weight and of the bias.
    pub fn backward(self, x: &[f32], moments: &[Moments], dy: &[f32]) -> [Vec<f32>; 3] {
        let (width, size) = (self.weight.len(), self.rows_per_part(x));
        assert!(dy.len() == x.len() && moments.len() == x.len() / width);
        let (mut dx, mut sums) =
            (vec![0.; x.len()], vec![0.; moments.len().div_ceil(BLOCK) * 2 * width]);
        let parts = dx.chunks_mut(size * width).zip(sums.chunks_mut(size / BLOCK * 2 * width));
        threads::share(parts.enumerate(), |(part, (dx, sums))| {
            dispatch!(simd for width => for (group, dx) in dx.chunks_mut(TOGETHER * width).enumerate() {
                let (top, sums) = (part * size + group * TOGETHER, &mut sums[group * TOGETHER / BLOCK * 2 * width..]);
                self.chain(simd, [&x[top * width..], &dy[top * width..]], &moments[top..], dx, sums)
            })
        });
        let mut weight = vec![0.; 2 * width];
        sums.chunks(2 * width).for_each(|block| add_scaled(&mut weight, 1., block));
        let bias = weight.split_off(width);
        [dx, weight, bias]
    }

    fn rows_per_part(self, x: &[f32]) -> usize {
        assert!(x.len().is_multiple_of(self.weight.len()));
        let rows = x.len() / self.weight.len();
        rows.div_ceil(threads::parts_for(x.len(), LEAST_PART)).max(1).next_multiple_of(BLOCK)
    }

    #[inline(always)]
    fn normalise<S: Isa>(
        self,
        simd: S,
        x: &[f32],
        bias: &[f32],
        y: &mut [f32],
        moments: &mut [Moments],
    ) {
        let (width, zero) = (self.weight.len(), Vector::splat(simd, 0.));
        if self.centred {
            for (x, [mean, _]) in x.chunks_exact(width).zip(&mut *moments) {
                // Summing the distances from one of them keeps the digits of numbers that are far from zero.
                let mut sum = zero;
                for_spans!(simd, at in width => sum = sum + at.only(at.load(x) - x[0]));
                *mean = x[0] + sum.sum() / width as f32;
            }
        }
        for (x, [mean, scale]) in x.chunks_exact(width).zip(&mut *moments) {
            let mut sum = zero;
            for_spans!(simd, at in width => {
                let distance = at.only(at.load(x) - *mean);
                sum = distance.mul_add(distance, sum)
            });
            *scale = (sum.sum() / width as f32 + self.eps).sqrt().recip();
        }
        for ((x, y), &mut [mean, scale]) in
            x.chunks_exact(width).zip(y.chunks_exact_mut(width)).zip(moments)
        {
            for_spans!(simd, at in width => {
                let shift = if bias.is_empty() { zero } else { at.load(bias) };
                at.store(y, ((at.load(x) - mean) * scale).mul_add(at.load(self.weight), shift))
            })
        }
    }

    /// With `n` for the normalised row and `g = dy × weight`, `dx = (g - mean(g) - n mean(g n)) × scale`.
    #[inline(always)]
    fn chain<S: Isa>(
        self,
        simd: S,
        [x, dy]: [&[f32]; 2],
        moments: &[Moments],
        dx: &mut [f32],
        sums: &mut [f32],
    ) {
        let (width, zero) = (self.weight.len(), Vector::splat(simd, 0.));
        let (of_weight, of_bias) = sums[..2 * width].split_at_mut(width);
        let rows = || x.chunks_exact(width).zip(dy.chunks_exact(width)).zip(moments);
        let mut means = [[0.; 2]; TOGETHER];
        for (((x, dy), &[mean, scale]), means) in rows().zip(&mut means[..dx.len() / width]) {
            let (mut plain, mut along) = (zero, zero);
            for_spans!(simd, at in width => {
                let (normal, grad) = (at.only((at.load(x) - mean) * scale), at.load(dy) * at.load(self.weight));
                (plain, along) = (plain + grad, grad.mul_add(normal, along));
            });
            *means = [
                if self.centred { plain.sum() / width as f32 } else { 0. },
                along.sum() / width as f32,
            ];
        }
        for ((((x, dy), &[mean, scale]), dx), [plain, along]) in
            rows().zip(dx.chunks_exact_mut(width)).zip(means)
        {
            for_spans!(simd, at in width => {
                let (normal, dy) = ((at.load(x) - mean) * scale, at.load(dy));
                at.store(dx, normal.mul_add(-along, dy.mul_add(at.load(self.weight), -plain)) * scale);
                at.store(of_weight, dy.mul_add(normal, at.load(of_weight)));
                at.store(of_bias, at.load(of_bias) + dy);
            })
        }
    }
}
